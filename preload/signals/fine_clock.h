// A thread's side of its fine clock (wire/fine.h), which comes and goes with its timer.
//
// Its signal only ever finds the thread in user code, so it disturbs no system call and needs no shield.
#ifndef TICKPROF_SIGNALS_FINE_CLOCK_H
#define TICKPROF_SIGNALS_FINE_CLOCK_H

#include "base/state.h"

// Tells its signals from those of the program's own descriptors.
bool fine_clock_is_ours(const siginfo_t *info);

// Of a signal of ours: whether the thread's escort has sent it.
bool fine_clock_is_escort(const siginfo_t *info);

// The process has a language runtime. If the run wants escorts, each thread asks for one by its next tick.
void fine_clock_on_runtime(void);

// For a thread whose timer has started. Does nothing unless the interval is below the tick, or the thread has
// had a fine clock before.
void fine_clock_ask_for(struct thread_state *state);

// After that, in a new thread or process: waits for the clock, so that even a short life gets its samples.
void fine_clock_await(void);

// At a tick: asks again after fine_slots_start_over.
void fine_clock_renew(void);

// Returns when no more signals will come, though one may be pending. Where the runner is stopped, that takes
// a block of `signal`, until the thread next asks. False where it had no clock.
bool fine_clock_stop(int signal);

// The same without the wait, for a thread that can still take the signal or has ended.
void fine_clock_give_up_for(struct thread_state *state);

#endif
