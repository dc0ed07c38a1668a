// The library's signal handlers. Both run with every signal blocked.
#ifndef TICKPROF_HANDLER_HANDLERS_H
#define TICKPROF_HANDLER_HANDLERS_H

#include "handler/state.h"

// As rt_sigaction takes it.
struct kernel_action {
    union {
        void (*handler)(int);
        void (*handler_with_info)(int, siginfo_t *, void *);
    };
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

// Samples on our timer's SIGPROF, and gives any other the treatment that the program asked for.
void handlers_on_sigprof(int signal, siginfo_t *info, void *context);

// Stands in for the default action of a crash signal, and must be installed with SA_RESETHAND.
// Sends the stack, and lets the process die as it would have.
void handlers_on_crash(int signal, siginfo_t *info, void *context);

// The action that the program believes SIGPROF has.
struct kernel_action handlers_program_action(void);
struct kernel_action handlers_swap_program_action(const struct kernel_action *action);

bool handlers_program_uses_sigprof(void);

static inline bool handlers_is_function(void (*handler)(int)) {
    return handler != SIG_DFL && handler != SIG_IGN;
}

// What either signal's handler does with a tick, on a thread that has our thread pointer.
void handlers_on_tick(const siginfo_t *info, ucontext_t *context);

// With SIGPROF really blocked.
void handlers_drop_pending_tick(void);

// The set of pending signals, without a tick of ours.
uint64_t handlers_hide_pending_tick(uint64_t pending);

#endif
