// The JVM's view of the thread that is being sampled.
#ifndef TICKPROF_RUNTIMES_JAVA_COMPANION_THREADS_H
#define TICKPROF_RUNTIMES_JAVA_COMPANION_THREADS_H

#include "runtimes/java/companion/visit.h"

struct jvm_thread {
    uintptr_t address; // Of HotSpot's Thread, which outlasts the sample. Zero for a thread that has none.
    int32_t tid;
};

struct jvm_thread threads_current(struct visit *visit);

// Its java.lang.Thread, as in heap.h. For a virtual thread that is the carrier's.
uintptr_t threads_object(struct visit *visit, struct jvm_thread thread);

// Tells the runner, if the name is new.
void threads_describe(struct visit *visit, struct jvm_thread thread);

#endif
