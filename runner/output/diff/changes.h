// A comparison as a table.
#ifndef TICKPROF_OUTPUT_DIFF_CHANGES_H
#define TICKPROF_OUTPUT_DIFF_CHANGES_H

#include "output/diff/comparison.h"
#include "output/page.h"

void changes_print(const struct comparison *comparison, const struct page *page);

// Where rows have no verdict since shares are unreliable, the cause; or NULL. The caller frees it.
char *changes_warning(const struct comparison *comparison);

// The lines of text above it.
void changes_print_head(const struct comparison *comparison, const struct page *page);

#endif
