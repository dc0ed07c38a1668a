// Finds out whether a tick can interrupt a system call on this kernel. It cannot where CPU timers fire on the
// way back to user space, with CONFIG_POSIX_CPU_TIMERS_TASK_WORK.
#ifndef TICKPROF_COLLECT_TICK_PROBE_H
#define TICKPROF_COLLECT_TICK_PROBE_H

#include <stdbool.h>
#include <stdint.h>

// Any doubt means yes. The test takes a few ticks, so a no is remembered for each build of the kernel. Call
// before any thread has started.
bool tick_probe_interrupts_calls(int64_t tick_ns);

#endif
