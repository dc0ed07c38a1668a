// Keeps a full signal queue from killing the program. Where the kernel cannot queue a fine clock's real-time
// signal it sends SIGIO, whose default action is death. The runner leaves room in the queue, but the program,
// or another of its user's, may fill that. So a handler stands in for the default action.
#ifndef TICKPROF_SIGNALS_QUEUE_GUARD_H
#define TICKPROF_SIGNALS_QUEUE_GUARD_H

#include "signals/program_action.h"

// Call it before a fine clock sends that signal, or else at its first. Only one that queues starts the guard.
void queue_guard_start(int signal);

// In the placed sampler: whether hooks show the program its actions, which the guard needs.
void queue_guard_allow(bool is_allowed);

// The action to give the kernel, and back.
struct kernel_action queue_guard_wrap(int signal, struct kernel_action action);
struct kernel_action queue_guard_unwrap(struct kernel_action action);

#endif
