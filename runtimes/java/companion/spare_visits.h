// Visits for use outside the signal handler. One is too large for the stack of a Java thread.
#ifndef TICKPROF_RUNTIMES_JAVA_COMPANION_SPARE_VISITS_H
#define TICKPROF_RUNTIMES_JAVA_COMPANION_SPARE_VISITS_H

#include "runtimes/java/companion/visit.h"

// After sampler_start. False where there is no memory.
bool spare_visits_start(void);

// One that has begun, or NULL while all are in use. Give it back before waiting for anything.
struct visit *spare_visits_take(const struct target_memory *memory);
void spare_visits_give_back(const struct visit *visit);

#endif
