// The JSON that page/model.js describes.
#ifndef TICKPROF_OUTPUT_HTML_DATA_H
#define TICKPROF_OUTPUT_HTML_DATA_H

#include "output/diff/comparison.h"
#include "output/request.h"

// `comparison` may be NULL.
void html_write_data(const struct request *request, const struct comparison *comparison);

#endif
