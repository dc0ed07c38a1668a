// Tells whether a tick found the thread in user code, in a system call or in a page fault.
//
// The kernel adds each tick to the thread's user clock or to its kernel clock, and getrusage divides CPU time
// in the ratio of the two. So a tick's mode is that of the clock that has moved. Where both have, since the
// sample stands for several ticks or the kernel counts more finely, the registers decide, as long as the
// totals then stay close to the clocks'. Most ticks of user code need no reading.
#ifndef TICKPROF_HANDLER_CPU_MODE_H
#define TICKPROF_HANDLER_CPU_MODE_H

#include "base/state.h"

#include <ucontext.h>

// Once for each signal of the thread's timer, with the registers as the kernel has left them.
enum wire_mode cpu_mode_of_tick(const siginfo_t *tick, const ucontext_t *context);

static inline bool cpu_mode_is_kernel(enum wire_mode mode) {
    return mode != WIRE_MODE_USER && mode != WIRE_MODE_UNKNOWN;
}

#endif
