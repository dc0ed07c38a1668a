// Java and Python build their locks from conditions and semaphores. Only the stack tells that a wait is for
// one.
#ifndef TICKPROF_QUERY_RUNTIME_LOCKS_H
#define TICKPROF_QUERY_RUNTIME_LOCKS_H

#include "query/report.h"

bool runtime_locks_is_wanted_at(const struct report *report, uint32_t stack_id);

#endif
