// The action that the program believes SIGPROF has, while the kernel has ours. Lock-free.
#ifndef TICKPROF_SIGNALS_PROGRAM_ACTION_H
#define TICKPROF_SIGNALS_PROGRAM_ACTION_H

#include "base/state.h"

typedef void signal_handler(int signal, siginfo_t *info, void *context);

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

static inline bool action_is_function(void (*handler)(int)) {
    return handler != SIG_DFL && handler != SIG_IGN;
}

struct kernel_action program_action_get(void);

// Returns the earlier one.
struct kernel_action program_action_swap(const struct kernel_action *action);

// Whether it is a function.
bool program_action_is_handler(void);

#endif
