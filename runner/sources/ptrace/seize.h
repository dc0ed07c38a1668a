// Begins to trace a thread, without stopping it. For one thread of the runner only.
#ifndef TICKPROF_SOURCES_PTRACE_SEIZE_H
#define TICKPROF_SOURCES_PTRACE_SEIZE_H

#include <stdbool.h>
#include <sys/types.h>

// False with errno. After EAGAIN an exec may be waiting for a traced thread to be reaped.
bool seize_thread(pid_t tid, long options);

// Whether the caller traces a thread of that id.
bool seize_holds(pid_t tid);

#endif
