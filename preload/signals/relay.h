// Stands between the kernel and each signal handler of the program's, and leaves no frame.
//
// The kernel has our signal stack even where the program has set one (signal_stack.h), so a handler with
// SA_ONSTACK starts on ours. The relay moves its frame to where the kernel would have put it: the program's
// signal stack, or else the interrupted stack. It also tells restart.h and shield.h that a handler has run.
#ifndef TICKPROF_SIGNALS_RELAY_H
#define TICKPROF_SIGNALS_RELAY_H

#include "signals/program_action.h"

#include <ucontext.h>

// The action to give the kernel, and back. One without a handler stays as it is.
struct kernel_action relay_wrap(int signal, struct kernel_action action);
struct kernel_action relay_unwrap(struct kernel_action action);

// Whether a handler like Go's has been wrapped. From then on, frames with SA_ONSTACK stay where they are.
bool relay_has_met_go(void);

// Moves a frame for a handler with these flags, with every signal blocked, and returns its new context. Enter
// it with context_enter.
ucontext_t *relay_move_frame(ucontext_t *context, unsigned long flags);

#endif
