// Source lines for a profile that is still being recorded, which itself gets them only at its end.
#ifndef TICKPROF_CLI_LIVE_LINES_H
#define TICKPROF_CLI_LIVE_LINES_H

#include "query/report.h"

// Loads a report anew from temporary copies of its files that have the lines. On any failure it stays as it
// is. Call it before any filter.
void live_lines_add(struct report *report);

#endif
