// Recognises a wait in io_uring_enter that a tick has ended. Such a wait runs the thread's pending work,
// where the timer fires, and then finds the signal. It fails with EINTR only if it has nothing else to
// report: after a submission, or with some of the completions, it just returns early.
#ifndef TICKPROF_SIGNALS_RING_WAIT_H
#define TICKPROF_SIGNALS_RING_WAIT_H

#include "arch/syscall_site.h"

// By the registers alone, which rule out nearly every other call.
bool ring_wait_may_have_ended_early(const struct call *call);

// Turns the call into one for the rest of its wait. False where it is not io_uring_enter.
bool ring_wait_prepare(struct call *call);

#endif
