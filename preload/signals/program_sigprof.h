// Treats a SIGPROF that is not a tick as the kernel would have: keeps it pending, ignores it, dies of it, or
// enters the program's handler, and then does not return. For our own handler, with every signal blocked.
#ifndef TICKPROF_SIGNALS_PROGRAM_SIGPROF_H
#define TICKPROF_SIGNALS_PROGRAM_SIGPROF_H

#include "base/state.h"

#include <ucontext.h>

void program_sigprof_deliver(int signal, siginfo_t *info, ucontext_t *context);

// Where the thread pointer is not ours: see owner.h.
void program_sigprof_deliver_to_foreign_thread(siginfo_t *info, ucontext_t *context);

#endif
