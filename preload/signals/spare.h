// A program that uses SIGPROF gets it back: its threads move their timers to a spare signal, and from then on
// their masks are what they seem. The spare is the signal by which libc spreads setuid over all threads. No
// program blocks or handles it, and libc's handler ignores a timer's.
//
// It is not the first choice, since libc takes it back when it starts its first thread, and debuggers stop on
// it.
#ifndef TICKPROF_SIGNALS_SPARE_H
#define TICKPROF_SIGNALS_SPARE_H

#include "signals/program_action.h"
#include "signals/timer.h"

#include <ucontext.h>

// For the constructor, with the action that the spare signal is to get once it is needed.
void spare_start(const struct kernel_action *action);

// For that action's handler. A nudge comes from spare_carry_sigprof or spare_nudge, and any signal that is
// neither a nudge nor a tick is libc's.
bool spare_is_nudge(const siginfo_t *info);
static inline bool spare_nudge_carries_sigprof(const siginfo_t *nudge) { return nudge->si_errno; }
void spare_pass_to_libc(int signal, siginfo_t *info, void *context);

// Moves the calling thread's timer, and returns whether it is on the spare signal now. A handler passes its
// context, and anything else NULL.
bool spare_enter(ucontext_t *context);

// For code that may set SIGPROF's action unseen. Another thread completes its move at its next tick.
void spare_move_every_thread(void);

// Whether the calling thread is on the spare signal, or should be.
bool spare_is_wanted(void);

// Sends the program's SIGPROF to a thread that is behind the shield. Returns false if it is not there.
bool spare_carry_sigprof(int tid);

// The program has sent SIGPROF to this thread, which may have gone behind the shield just now. Lets the
// signal through.
void spare_nudge(int tid);

// Back to SIGPROF.
void spare_leave(void);

// Call where the signal's action may just have been set: above all, after libc has started a thread.
void spare_retake_signal(void);

#endif
