// Python builds its locks, and much else, from one kind of semaphore. Only the stack tells that a wait is for
// a lock.
#ifndef TICKPROF_QUERY_RUNTIME_LOCKS_H
#define TICKPROF_QUERY_RUNTIME_LOCKS_H

#include "query/report.h"

bool runtime_locks_is_wanted_at(const struct report *report, uint32_t stack_id);

#endif
