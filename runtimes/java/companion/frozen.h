// A virtual thread that has resumed has only its innermost frames back on the stack. The rest are frozen, in
// chunks on the heap, until it returns to them through the return barrier.
#ifndef TICKPROF_RUNTIMES_JAVA_COMPANION_FROZEN_H
#define TICKPROF_RUNTIMES_JAVA_COMPANION_FROZEN_H

#include "runtimes/java/companion/threads.h"

// Fills `visit->frozen`, describes the code in it, and returns its size. Zero outside a virtual thread.
size_t frozen_copy(struct visit *visit, struct jvm_thread thread);

#endif
