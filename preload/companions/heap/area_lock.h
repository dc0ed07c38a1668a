// Lets one thread at a time at the areas. A signal handler may map memory too, so signals stay blocked while
// the lock is held. It is never held across the program's own call, which may wait for another thread.
#ifndef TICKPROF_COMPANIONS_HEAP_AREA_LOCK_H
#define TICKPROF_COMPANIONS_HEAP_AREA_LOCK_H

#include "host.h"

// False in the child of a vfork, in a handler that has interrupted the holder, and where the holder does not
// come back. `mask` is for area_lock_release.
bool area_lock_take(const struct host *host, uint64_t *mask);

// The same, but it does not wait.
bool area_lock_try(const struct host *host, uint64_t *mask);

void area_lock_release(const struct host *host, uint64_t mask);

// For the child of a fork. Returns whether a thread held it, and so may have left its work half done.
bool area_lock_reset(void);

#endif
