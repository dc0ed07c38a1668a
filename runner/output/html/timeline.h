// The members of the page's data that lie in time: processes, tasks, and threads with their samples.
#ifndef TICKPROF_OUTPUT_HTML_TIMELINE_H
#define TICKPROF_OUTPUT_HTML_TIMELINE_H

#include "output/json.h"
#include "output/request.h"

// `leaves` has the page's node for each bucket.
void html_write_timeline(const struct request *request, struct json *json, const uint32_t *leaves,
                         bool is_comparison);

#endif
