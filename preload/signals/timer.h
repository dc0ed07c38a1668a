// The calling thread's timer on its own CPU clock. A fine clock (fine_clock.h) starts and stops with it.
#ifndef TICKPROF_SIGNALS_TIMER_H
#define TICKPROF_SIGNALS_TIMER_H

#include "base/state.h"

enum { SPARE_SIGNAL = 33 }; // Its signal where that is not SIGPROF: see spare.h.

bool timer_start(void);
void timer_stop(void);
int timer_signal(void);

// The same for any thread of this process, on the signal that its state names. A fine clock may go on for a
// moment.
bool timer_start_for(struct thread_state *state, bool waits_an_interval);
void timer_stop_for(struct thread_state *state);

// It resumes as it starts. The time that was left would not do: a pause drops an expiry that is waiting for
// the next tick, so frequent pauses would lose nearly every sample.
void timer_pause(void);
void timer_resume(void);

// False, and no change, where a seccomp filter forbids it.
bool timer_change_signal(int signal);

// For another thread, whose own state stays as it is.
void timer_change_signal_of(struct thread_entry *entry, int signal);

// Tells our signals, of either clock, from the program's.
bool timer_is_ours(const siginfo_t *info);

#endif
