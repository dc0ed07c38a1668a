// Whether a process belongs to the profiled tree, as the kernel tells. The pid in an event is no proof: its
// sender may be in another pid namespace or lie, and the pid may have been given out again.
#ifndef TICKPROF_SOURCES_PTRACE_KIN_H
#define TICKPROF_SOURCES_PTRACE_KIN_H

#include "sources/source.h"

// Any thread. An orphan is known only by the pool that it, or an ancestor that it still has, has mapped.
bool kin_includes(const struct source_request *request, pid_t pid);

#endif
