// Lets a system call end as it would have without the tick that came at its return.
//
// A call that the tick has ended early is made again. This is for calls that no shield can reach, since they
// are inline assembly, and for io_uring, whose waits take ticks on every kernel. The thread returns from the
// tick into a stub, which repeats the call with SIGPROF blocked and then goes back to the program. A relative
// timeout starts again, so it is never too short and at most twice as long.
//
// On every kernel a tick can also overtake the signal that has ended a call. Only the first handler's frame
// gets the mask of a wait like sigsuspend, and only its SA_RESTART counts, so both are passed on.
#ifndef TICKPROF_SIGNALS_RESTART_H
#define TICKPROF_SIGNALS_RESTART_H

#include "arch/syscall_site.h"
#include "base/state.h"

#include <ucontext.h>

// Around a tick's sample. The first takes a thread out of the stub, so that the sample shows the program's
// call.
void restart_before_sample(ucontext_t *context);
void restart_after_sample(ucontext_t *context);

// For a context at a call's return. True if that was a wait of io_uring's which may have ended early.
bool restart_repeat_ring_wait(ucontext_t *context);

// Likewise: makes the call `rest`, and adds what it transfers to the result. The second tells whether the
// thread is in the stub for that.
void restart_continue(ucontext_t *context, const struct call *rest, long number);
bool restart_is_continuing(const ucontext_t *context);

// A handler of the program's with these flags has interrupted the thread, so its call ends early by right: a
// tick that comes next must leave it so. True where the caller must unblock SIGPROF for the handler.
bool restart_give_way(ucontext_t *context, unsigned long flags);

#endif
