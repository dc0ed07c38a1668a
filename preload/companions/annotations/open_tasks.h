// The tasks that have begun and not ended. An end without a beginning does nothing. One with a key of zero
// is not counted, but has its end like any other. One that is open at a fork counts in the parent alone.
#ifndef TICKPROF_COMPANIONS_ANNOTATIONS_OPEN_TASKS_H
#define TICKPROF_COMPANIONS_ANNOTATIONS_OPEN_TASKS_H

#include "companions/annotations/library.h"

// These nest on their thread. Each `family`, such as a domain, ends its own innermost one. Safe in a signal
// handler that ends what it begins.
void open_tasks_push(uint64_t key, uint64_t family);
void open_tasks_pop(uint64_t family);

// These may overlap, and end on any thread. One belongs to the thread that began it, or to all of the
// process. If its identity is open already, that one ends first.
void open_tasks_begin(uint64_t key, uint64_t identity, bool is_of_process);
void open_tasks_end(uint64_t identity);

// Drops it uncounted, and returns whether it was open.
bool open_tasks_cancel(uint64_t identity);

host_task_lister open_tasks_list;

#endif
