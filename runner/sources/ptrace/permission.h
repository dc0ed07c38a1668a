// Whether ptrace can be used, found out without touching any other process.
#ifndef TICKPROF_SOURCES_PTRACE_PERMISSION_H
#define TICKPROF_SOURCES_PTRACE_PERMISSION_H

#include "base/error.h"

#include <sys/types.h>

// Each error names the cause and the way out. Call these before any thread has started.
bool permission_for_children(struct error *error);
bool permission_for_process(pid_t pid, struct error *error);

#endif
