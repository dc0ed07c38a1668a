// Gets this process a pool, and takes it away. No descriptor stays open.
#ifndef TICKPROF_TRANSPORT_ATTACH_H
#define TICKPROF_TRANSPORT_ATTACH_H

#include "base/state.h"

// Maps the pool that `self.ticket` leads to, and fills in `self.settings`.
bool attach_to_runner(void);

// Call after the user ids have changed. A pool holds stack contents, so a process that is no longer that user
// must trade it for its new user's.
void attach_follow_user(void);

// Whether a new program could get the pool now, without waiting for a runner that has been stopped.
bool attach_would_be_prompt(void);

// Ends profiling in this process, and gives the pool's address space back.
void attach_leave(enum wire_gap_cause cause);

// Call after the limit on the address space has changed: gives up part of the pool, or all.
void attach_follow_memory_limit(void);

// Between these two the pool takes one page of address space, and nothing is recorded. Unfold only after
// true.
bool attach_fold_pool(void);
void attach_unfold_pool(void);

// A connection to one of the runner's sockets, which never blocks; or a negative number.
long attach_connect(const char *prefix, bool abstract);

#endif
