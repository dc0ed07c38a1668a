// Stacks on loan, for hooks whose caller has little room: a goroutine, or the child of musl's posix_spawn.
// Lock-free.
#ifndef TICKPROF_SITES_SPARE_STACK_H
#define TICKPROF_SITES_SPARE_STACK_H

#include "base/state.h"

struct loan;

// Calls the function on such a stack. False where there is none. The child of a vfork may exec there.
bool spare_stack_run(void (*function)(struct loan *loan, void *argument), void *argument);

// Memory that goes with the loan; or NULL.
void *spare_stack_room(struct loan *loan, size_t size);

#endif
