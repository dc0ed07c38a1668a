// The JSON that page/model.js describes.
#ifndef TICKPROF_OUTPUT_HTML_DATA_H
#define TICKPROF_OUTPUT_HTML_DATA_H

#include "output/diff/comparison.h"
#include "output/json.h"
#include "output/request.h"

// The report's metric, with its code and its timeline. `comparison` may be NULL.
void html_write_samples(const struct request *request, const struct comparison *comparison,
                        struct json *json);

#endif
