// The sampler. It does not walk the stack, which takes unwind data: it describes whatever on the stack looks
// like generated code or an interpreter frame, and the runner picks what it needs.
#ifndef TICKPROF_RUNTIMES_JAVA_COMPANION_SAMPLER_H
#define TICKPROF_RUNTIMES_JAVA_COMPANION_SAMPLER_H

#include "host.h"

// Once layout.h is filled in. False where there is no memory.
bool sampler_start(const struct host *given);

#endif
