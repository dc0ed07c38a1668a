// Go calls the vDSO on the thread's own stack, and leaves the callers on the goroutine's.
#ifndef TICKPROF_HANDLER_GO_STACK_H
#define TICKPROF_HANDLER_GO_STACK_H

#include <stdint.h>

// For the placed sampler. The preload knows Go by its signal handlers.
void go_stack_expect(void);

// From the stack and frame pointers: the last frame on a stack that the thread has only just left, or zero.
// Always zero without Go.
uintptr_t go_stack_find_left(uintptr_t pointer, uintptr_t frame);

#endif
