// The kernel's time for delivering the fine clock's signals, which at 0.1 ms can be a fifth of all.
//
// That clock runs on meanwhile, so its samples would count the time as user code's. Ticks measure it, as they
// do for getrusage: such a tick finds the kernel, and the registers of the last signal. The following samples
// each give up a little of their weight, and a later tick takes that as tickprof's own kernel time.
#ifndef TICKPROF_HANDLER_SIGNAL_COST_H
#define TICKPROF_HANDLER_SIGNAL_COST_H

#include "base/state.h"

#include <ucontext.h>

// A staggered clock's timers are silent if they expire during the delivery of one another's signals. So each
// signal stands for that dead time besides the period, as a single timer's does anyway. For each such signal,
// before signal_cost_take_sample.
uint32_t signal_cost_dead_time_ns(uint32_t gap_ns, const ucontext_t *context);

// For each signal of a staggered clock, in place of signal_cost_withhold. True if its whole sample is to
// stand for what is due. A tick's would lie under one part of a loop that is in step.
bool signal_cost_take_sample(uint64_t weight_ns, const ucontext_t *context);

// For each signal of another clock. Returns the part of its weight that it gives up.
uint64_t signal_cost_withhold(uint64_t weight_ns, const ucontext_t *context);

// For a tick in the kernel, but in no system call or fault. True if it has found such a delivery.
bool signal_cost_is_delivery(const ucontext_t *context);

// For each tick in the kernel, with the time that it stands for and the time that its sample has taken.
void signal_cost_count_tick(uint64_t weight_ns, uint64_t taken_ns, bool is_delivery);

// What has been given up since the last call.
uint64_t signal_cost_collect(void);

#endif
