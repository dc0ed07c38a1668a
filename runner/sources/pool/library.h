// Finds the preload library, under a path that every process of the run can load it from.
#ifndef TICKPROF_SOURCES_POOL_LIBRARY_H
#define TICKPROF_SOURCES_POOL_LIBRARY_H

#include "base/error.h"

#include <stddef.h>

// It is installed at ../lib/tickprof/NAME from the runner. Where LD_PRELOAD cannot name that path, or the
// runner is root and other users cannot read it, the result is a copy under /tmp/tickprof-UID, with the
// libraries that were beside it. The copy stays, because a process that outlives the run may be about to load
// it. Each call compares it with the originals, and replaces what differs.
bool library_find(const char *name, char *path, size_t size, struct error *error);

#endif
