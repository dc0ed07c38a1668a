// Takes the allocator's entry points off the top of a stack, so that its leaf is their caller. The resolver
// has removed the hooks, but one entry point may have called another, as a linked-in `operator new` calls
// malloc.
#ifndef TICKPROF_METRICS_HEAP_CALLERS_H
#define TICKPROF_METRICS_HEAP_CALLERS_H

#include "metrics/heap/state.h"

// Leaves at least one frame.
stack_handle callers_find(struct heaps *heaps, stack_handle stack);

#endif
