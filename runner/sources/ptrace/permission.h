// Whether ptrace can be used, found out without touching any other process.
#ifndef TICKPROF_SOURCES_PTRACE_PERMISSION_H
#define TICKPROF_SOURCES_PTRACE_PERMISSION_H

#include "base/error.h"

#include <sys/types.h>

#define PERMISSION_WARDEN_NAME "sampler-warden" // See warden.h.

// Each error names the cause and the way out. Call these on the main thread.

// Whether the runner's own seccomp filter lets it make the call at all.
bool permission_to_call_ptrace(struct error *error);

// The same for the placed sampler's calls, and for those on a pidfd.
bool permission_for_samplers_calls(void);

bool permission_for_children(struct error *error);
bool permission_for_process(pid_t pid, struct error *error);

// After ptrace, or a look at its memory, has been refused for that thread. The cause follows "it".
void permission_explain_need(pid_t tid, struct error *cause);

// The kernel also refuses a thread that is ending, which says nothing about permissions.
bool permission_is_moot(pid_t tid);

#endif
