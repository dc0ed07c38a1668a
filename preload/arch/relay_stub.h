// The stub of signals/relay.h.
#ifndef TICKPROF_ARCH_RELAY_STUB_H
#define TICKPROF_ARCH_RELAY_STUB_H

#include "arch/thunk_code.h"

#include <signal.h>
#include <ucontext.h>

// The record's `before`. It is left out where another handler calls this one, with no frame of the kernel's.
typedef void relay_stub_before(int signal, siginfo_t *info, ucontext_t *context, const struct thunk *record);

// A signal handler that calls `before`, and jumps to the target if that returns.
__attribute__((visibility("hidden"))) void relay_stub(void);

#endif
