// The sampler. It does not walk the stack, which takes unwind data: it describes whatever on the stack looks
// like generated code or an interpreter frame, and the runner picks what it needs.
#ifndef TICKPROF_RUNTIMES_JAVA_COMPANION_SAMPLER_H
#define TICKPROF_RUNTIMES_JAVA_COMPANION_SAMPLER_H

#include "runtimes/java/companion/visit.h"

// Once layout.h is filled in. False where there is no memory.
bool sampler_start(const struct host *given);

// After that, readies a visit that only reads objects and threads.
void sampler_begin_visit(struct visit *visit, const struct target_memory *memory);

#endif
