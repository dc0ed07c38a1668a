// How CPU time divides into user and kernel time, in the summary and in the rows of a table.
#ifndef TICKPROF_OUTPUT_VIEWS_MODE_USE_H
#define TICKPROF_OUTPUT_VIEWS_MODE_USE_H

#include "output/table.h"
#include "query/modes.h"

// None of these adds anything for a report without modes.
void mode_use_print(const struct report *report, const struct page *page);
void mode_use_add_facts(struct table *table, const struct report *report);

// The columns for people, and those for CSV and JSON, which go at the end of a row.
enum mode_columns { MODE_COLUMNS_NONE, MODE_COLUMNS_KERNEL, MODE_COLUMNS_CAUSES };
enum mode_columns mode_use_choose_columns(const struct report *report);
void mode_use_add_columns(struct table *table, enum mode_columns columns);
void mode_use_add_cells(struct table *table, enum mode_columns columns, const struct mode_times *times);
void mode_use_add_fields(struct table *table, enum mode_columns columns);
void mode_use_add_values(struct table *table, enum mode_columns columns, const struct mode_times *times);

// Says so where a good part of the split is an estimate.
void mode_use_add_note(struct table *table, const struct report *report);

#endif
