// The calling thread's timer on its own CPU clock.
#ifndef TICKPROF_HANDLER_TIMER_H
#define TICKPROF_HANDLER_TIMER_H

#include "handler/state.h"

bool timer_start(void);
void timer_stop(void);

// These keep the time to the next sample, so that frequent pauses lose none.
void timer_pause(void);
void timer_resume(void);

// False, and no change, where a seccomp filter forbids it.
bool timer_change_signal(int signal);

// For another thread, whose own state stays as it is.
void timer_change_signal_of(struct thread_entry *entry, int signal);

// Tells our SIGPROF from the program's.
bool timer_is_ours(const siginfo_t *info);

#endif
