// What must be said beside any figure of the heap.
#ifndef TICKPROF_OUTPUT_HEAP_NOTES_H
#define TICKPROF_OUTPUT_HEAP_NOTES_H

#include "output/table.h"

// The causes of memory that the hooks could not see, each kind once.
void heap_notes_add_unseen(struct table *table, const struct profile *profile);

// Under a metric of the heap: those, and that what is leaked may only be still live.
void heap_notes_add(struct table *table, const struct report *report);

#define HEAP_NOTHING_SEEN "No allocation could be seen, so nothing is known of leaks."

// Prints a sentence, and those causes.
void heap_notes_print(const struct profile *profile, const char *sentence, const struct page *page);

// Whether the report's metric is of a heap of which nothing was seen. Text then has that in place of a table.
bool heap_notes_replace_table(const struct report *report, const struct page *page);

#endif
