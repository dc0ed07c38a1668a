// Describes a HotSpot Method: its names and its line table.
#ifndef TICKPROF_RUNTIMES_JAVA_COMPANION_METHODS_H
#define TICKPROF_RUNTIMES_JAVA_COMPANION_METHODS_H

#include "runtimes/java/companion/visit.h"

// Tells the runner, unless it knows already or there is no such thing there.
void methods_describe(struct visit *visit, uintptr_t method);

#endif
