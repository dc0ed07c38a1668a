// Finds out how the CPU timers of this kernel behave.
#ifndef TICKPROF_OS_TICK_PROBE_H
#define TICKPROF_OS_TICK_PROBE_H

#include <stdbool.h>
#include <stdint.h>

// Whether a tick can interrupt a system call. It cannot where timers fire on the way back to user space, with
// CONFIG_POSIX_CPU_TIMERS_TASK_WORK. Any doubt means yes. The test takes a few ticks, so a no is remembered
// for each build of the kernel. Call before any thread has started.
bool tick_probe_interrupts_calls(int64_t tick_ns);

// The time to give a timer that should fire at the next tick.
int64_t tick_probe_least_expiry_ns(int64_t tick_ns);

#endif
