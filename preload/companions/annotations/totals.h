// The pool's table of tasks (wire/tasks.h). Nothing is counted during a pause, though a counter keeps its
// value.
#ifndef TICKPROF_COMPANIONS_ANNOTATIONS_TOTALS_H
#define TICKPROF_COMPANIONS_ANNOTATIONS_TOTALS_H

#include "companions/annotations/library.h"

// Gives the name a slot, and returns its key; zero if nothing is being collected. Either text may be NULL.
// The others take such a key.
uint64_t totals_key_of(enum wire_task_kind kind, const char *domain, const char *name);

void totals_add(uint64_t key, uint64_t start_ns, uint64_t end_ns);
void totals_add_instant(uint64_t key);
void totals_change_counter(uint64_t key, double amount, bool is_relative);

// For an instance that there was no room to keep track of.
void totals_count_dropped(void);

#endif
