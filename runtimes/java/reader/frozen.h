// The frames that a virtual thread has left on the heap.
#ifndef TICKPROF_RUNTIMES_JAVA_READER_FROZEN_H
#define TICKPROF_RUNTIMES_JAVA_READER_FROZEN_H

#include "runtimes/java/reader/frames.h"

// Adds those in the chunks that follow a wire_java_frozen. The result is UNWIND_COMPLETE only if they reach
// the thread's first frame.
enum unwind_end java_add_frozen(const struct java_walk *walk, const uint64_t *words, size_t count,
                                struct merged_stack *stack);

#endif
