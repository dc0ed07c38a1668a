// What the source and assembly views share: lines of which only some have samples.
#ifndef TICKPROF_OUTPUT_VIEWS_ANNOTATION_H
#define TICKPROF_OUTPUT_VIEWS_ANNOTATION_H

#include "output/request.h"
#include "query/flat.h"

void annotation_add_columns(struct table *table);

void annotation_add_heading(struct table *table, const char *prefix, const char *function,
                            const char *location);

// `row` is NULL for a line without samples. Bars are measured against `hottest`.
void annotation_add_cells(struct table *table, const struct request *request, const struct flat_row *row,
                          int64_t hottest);

// The rows of the chosen functions, the hottest first. With --limit, only so many.
flat_list annotation_find_rows(const struct request *request, const struct groups *groups);

// As request_finish_table, for a table whose limit is already applied.
bool annotation_finish(const struct request *request, struct table *table);

#endif
