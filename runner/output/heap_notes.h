// What must be said beside any figure of the heap.
#ifndef TICKPROF_OUTPUT_HEAP_NOTES_H
#define TICKPROF_OUTPUT_HEAP_NOTES_H

#include "output/table.h"

// The causes of memory that the hooks could not see, each kind once.
void heap_notes_add_unseen(struct table *table, const struct profile *profile);

// Under a metric of the heap: those, and that what is leaked may only be still live.
void heap_notes_add(struct table *table, const struct report *report);

#endif
