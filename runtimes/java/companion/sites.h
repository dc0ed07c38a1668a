// Describes an address in the code cache: the kind of code, its frame, and the methods that are inlined
// there.
#ifndef TICKPROF_RUNTIMES_JAVA_COMPANION_SITES_H
#define TICKPROF_RUNTIMES_JAVA_COMPANION_SITES_H

#include "runtimes/java/companion/visit.h"

// Tells the runner, unless it knows already or there is no such thing there.
void sites_describe(struct visit *visit, uintptr_t address);

#endif
