// The columns that say which group a row is.
#ifndef TICKPROF_OUTPUT_KEY_COLUMNS_H
#define TICKPROF_OUTPUT_KEY_COLUMNS_H

#include "output/table.h"
#include "query/keys.h"

// Keys of context and of code may be added in separate calls, in that order.
void key_columns_add(struct table *table, unsigned keys);

// `mark` is one of call_tree_mark's.
void key_columns_add_cells(struct table *table, const struct report *report, unsigned keys,
                           struct subject subject, const char *mark);

#endif
