// Gets this process a pool, and takes it away. No descriptor stays open.
#ifndef TICKPROF_TRANSPORT_ATTACH_H
#define TICKPROF_TRANSPORT_ATTACH_H

#include "base/state.h"

// Maps the pool that `self.ticket` leads to, and fills in `self.settings`.
bool attach_to_runner(void);

// The same where the runner traces the caller: see `is_handed_pool` in wire/placed.h.
bool attach_by_handover(void);

// Call after the user ids have changed. A pool holds stack contents, so a process that is no longer that user
// must trade it for its new user's.
void attach_follow_user(void);
bool attach_has_changed_user(void);

// Whether a new program could get the pool now, without waiting for a runner that has been stopped.
bool attach_would_be_prompt(void);
bool attach_is_runner_awake(void);

// Makes a wire_exec_call, and returns its answer.
bool attach_tell_of_exec(enum wire_exec_step step, enum wire_verdict verdict,
                         const struct wire_ticket *ticket);

// These end profiling in this process, and give the pool's address space back. The first says why.
void attach_leave(enum wire_gap_cause cause);
void attach_give_back_pool(void);

// Call after the limit on the address space has changed: gives up part of the pool, or all.
void attach_follow_memory_limit(void);

// Between these two the pool takes one page of address space, and nothing is recorded. Unfold only after
// true.
bool attach_fold_pool(void);
void attach_unfold_pool(void);

// A connection to one of the runner's sockets, which never blocks; or a negative number.
long attach_connect(const char *prefix, bool abstract);

#endif
