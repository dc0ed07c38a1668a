// Waits that are really for a lock of a language runtime, as its host_lock_finder tells.
#ifndef TICKPROF_COMPANIONS_WAITS_RUNTIME_LOCKS_H
#define TICKPROF_COMPANIONS_WAITS_RUNTIME_LOCKS_H

#include "companions/waits/wait.h"
#include "host.h"

// Before it begins, turns such a wait into one for that lock. Returns the finder that knew it, or NULL.
const struct host_lock_finder *runtime_locks_identify(struct wait *wait, const struct host_wait *call);

// In place of wait_begin and wait_end, for such a wait on a condition.
void runtime_locks_begin_wait(struct wait *wait, const struct host_wait *call);
void runtime_locks_end_wait(const struct wait *wait, const struct host_wait *call,
                            const struct host_lock_finder *finder);

// Returns the HOST_LOCK_PLAIN that the caller is releasing to a waiter, or zero.
uintptr_t runtime_locks_on_signal(uintptr_t condition, uintptr_t caller);

void runtime_locks_on_thread_end(void);

#endif
