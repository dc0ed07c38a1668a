// The page of a profile of the heap, which holds several metrics for its reader to choose from.
#ifndef TICKPROF_OUTPUT_HTML_METRICS_H
#define TICKPROF_OUTPUT_HTML_METRICS_H

#include "output/json.h"
#include "output/request.h"

// The report's own metric, and then the others and the list of them all. It may read the files again.
void html_write_metrics(const struct request *request, struct json *json);

#endif
