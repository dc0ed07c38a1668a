// A thread's stacks: where its own lies, and which signal stack the kernel has for it. For that thread alone,
// with every signal blocked.
#ifndef TICKPROF_PLACED_STACKS_H
#define TICKPROF_PLACED_STACKS_H

#include "base/thread_lookup.h"

#include <ucontext.h>

// Makes `own->state.signal_stack`, unless the thread must do without. False then.
bool stacks_prepare(struct placed_thread *own);

// These take the kernel's signal stack, and return true if they have changed it to what it should be: ours,
// or the program's again. `pointer` is the thread's stack pointer.
bool stacks_lend(struct placed_thread *own, stack_t *kernels, uintptr_t pointer);
bool stacks_take_back(struct placed_thread *own, stack_t *kernels);

// The same outside a handler, where they must ask and tell the kernel. The second takes NULL too.
void stacks_lend_now(struct placed_thread *own, uintptr_t pointer);
void stacks_take_back_now(struct placed_thread *own);

// For a new thread, whose frames all lie below `end`.
void stacks_set_end(struct placed_thread *own, uintptr_t end);

// Before a sample: finds the bounds of the stack that the context is on, as far as they can be known.
void stacks_find_bounds(struct placed_thread *own, const ucontext_t *context);

#endif
