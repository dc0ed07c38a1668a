// The library's signal handlers. All run with every signal blocked.
#ifndef TICKPROF_HANDLER_HANDLERS_H
#define TICKPROF_HANDLER_HANDLERS_H

#include <signal.h>

// Samples on our timer's SIGPROF, and gives any other the treatment that the program asked for.
void handlers_on_sigprof(int signal, siginfo_t *info, void *context);

// The same for the spare signal, whose other senders are libc and signals/spare.h itself.
void handlers_on_spare_signal(int signal, siginfo_t *info, void *context);

// Stands in for the default action of a crash signal, and must be installed with SA_RESETHAND.
// Sends the stack, and lets the process die as it would have.
void handlers_on_crash(int signal, siginfo_t *info, void *context);

#endif
