// Keeps ticks out of system calls, on kernels where they would end a sleep or shorten a transfer.
//
// SIGPROF is blocked for the length of the call, so a tick that falls into it arrives at its end and counts
// for it. Where that cannot work the timer rests instead: in a thread on the spare signal, which setuid
// needs, and in a call of syscall() that brings a mask of its own.
#ifndef TICKPROF_SIGNALS_SHIELD_H
#define TICKPROF_SIGNALS_SHIELD_H

#include "base/state.h"

#include <ucontext.h>

// Code that calls `function` behind the shield, with up to seven integer arguments.
void *shield_wrap(void *function);

// Whether a mask that is given to such a function must hold SIGPROF.
bool shield_needs_mask(void);

// The same for libc's syscall().
void *shield_wrap_syscall(void *function);

// Whether a handler with SA_RESTART can still disturb this system call. `arguments` has its first four.
bool shield_covers(long number, const long *arguments);

// The same shield, for a call that is not wrapped. Both do nothing on a kernel that needs none.
struct shield shield_raise(void);
void shield_lower(struct shield raised);

// A handler of the program's has interrupted the thread, and may never return to the call. True where the
// caller must unblock SIGPROF for it.
bool shield_give_way(const ucontext_t *context);

#endif
