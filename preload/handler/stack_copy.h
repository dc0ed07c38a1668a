// Copies the interrupted thread's stack, and never faults.
//
// The thread's own stack is read directly, with no system call, above any hole that the program has made in
// it. All other memory may be freed or protected unseen, so the kernel reads it.
#ifndef TICKPROF_HANDLER_STACK_COPY_H
#define TICKPROF_HANDLER_STACK_COPY_H

#include "base/state.h"

enum stack_kind {
    STACK_OF_KERNEL, // The signal stack that the handler runs on.
    STACK_OF_THREAD,
    STACK_OF_PROGRAM, // From makecontext or sigaltstack. Its bounds are known, but may be out of date.
    STACK_UNKNOWN,
};

// Between these two, a thread that is about to make a hole in the caller's stack waits.
void stack_copy_begin(void);
void stack_copy_end(void);

// Whether the thread's own stack has had no hole from this address to its end.
bool stack_copy_is_intact(uintptr_t address);

// As `stack_end` in host.h. On any other stack than the thread's own, that is the end of the page.
uintptr_t stack_copy_readable_end(uintptr_t pointer);

// Returns how much was copied. Holes in a known stack are passed over, and read as all ones.
size_t stack_copy(void *to, uintptr_t from, size_t size, enum stack_kind kind);

// Around any call that may make memory unreadable. Not from the handler.
void stack_copy_before_hole(struct range hole);
void stack_copy_after_hole(void);

// Of all such calls so far.
uint64_t stack_copy_count_holes(void);

void stack_copy_after_fork_in_child(void);

#endif
