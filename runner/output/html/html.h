// The page: the files in page/, with a profile's data between them.
#ifndef TICKPROF_OUTPUT_HTML_HTML_H
#define TICKPROF_OUTPUT_HTML_HTML_H

#include "output/diff/comparison.h"
#include "output/request.h"

view_printer html_print;

// The comparison is by function.
void html_print_comparison(const struct request *request, const struct comparison *comparison);

#endif
