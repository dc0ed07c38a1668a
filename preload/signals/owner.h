// Finds the thread that a signal has interrupted, without trusting the thread pointer. Go and Wine point it
// at data of their own, and `thread` would then be their memory.
#ifndef TICKPROF_SIGNALS_OWNER_H
#define TICKPROF_SIGNALS_OWNER_H

#include "base/state.h"

#include <ucontext.h>

// Our signal stack ends in the address of its thread's state. The size that the kernel is told is one that no
// program picks, so a context shows whether the stack is ours.
enum { SIGNAL_STACK_MAPPED = 256 * 1024, SIGNAL_STACK_SIZE = SIGNAL_STACK_MAPPED - 7 * 64 };

static inline struct thread_state **owner_slot(void *signal_stack) {
    return (struct thread_state **)((char *)signal_stack + SIGNAL_STACK_SIZE);
}

// The thread's state, or NULL where the kernel does not have our signal stack for it.
static inline struct thread_state *owner_of(const ucontext_t *context) {
    return context->uc_stack.ss_size == SIGNAL_STACK_SIZE ? *owner_slot(context->uc_stack.ss_sp) : NULL;
}

// For the constructor. The argument is from arch/thread_pointer.h.
void owner_start(bool can_read_directly);

// Whether the handler may use `thread`.
bool owner_has_thread_pointer(const ucontext_t *context);

#endif
