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

// rt_sigprocmask, with `interrupted` kept where the next function finds it.
__attribute__((visibility("hidden"))) void relay_stub_change_mask(int how, const uint64_t *mask,
                                                                  const ucontext_t *interrupted);

// The context of the code that used a tick's time. That is the tick's own, unless it was due together with a
// signal of the program's: it then arrives as that signal's handler begins, or as the mask is opened for it.
// This is no rarity. CPU timers expire at the same tick, and a thread that loses its core at a tick gathers
// signals until it runs again.
const ucontext_t *relay_stub_find_interrupted(const ucontext_t *context);

#endif
