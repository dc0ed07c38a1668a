// A signal frame is larger than what some stacks have left, so each sampled thread has a signal stack of
// ours. The kernel keeps that one whatever the program sets: the program's may be too small for a sample,
// shared by threads, or freed. signals/relay.h takes the program's handlers there.
#ifndef TICKPROF_SIGNALS_SIGNAL_STACK_H
#define TICKPROF_SIGNALS_SIGNAL_STACK_H

#include "signals/owner.h"

// NULL where there is no memory. Lock-free.
void *signal_stack_allocate(void);
void signal_stack_free(void *stack);

// For the calling thread, which owns the stack from then on. A failure frees it.
bool signal_stack_install(void *stack);
void signal_stack_uninstall(void);

// Where the relay no longer moves handlers, gives the kernel the program's stack if they would miss its room.
void signal_stack_yield_to_larger(void);

// Makes this the stack that the program believes it has.
void signal_stack_note_programs(stack_t stack);

// sigaltstack, as the program should see it. A failure is a negative errno.
long signal_stack_change(const stack_t *wanted, stack_t *old);

#endif
