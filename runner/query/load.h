// From files to a report.
#ifndef TICKPROF_QUERY_LOAD_H
#define TICKPROF_QUERY_LOAD_H

#include "query/report.h"

// Borrows the paths and the metric's name. Fails too where a run lacks the metric.
// A failure leaves nothing to free.
bool report_load(struct report *report, const struct report_options *options, struct error *error);

#endif
