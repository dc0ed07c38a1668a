// Whether a seccomp filter of a running process could punish the placed sampler's calls.
#ifndef TICKPROF_SOURCES_PTRACE_FILTERS_H
#define TICKPROF_SOURCES_PTRACE_FILTERS_H

#include "base/error.h"
#include "os/proc.h"
#include "wire/pool.h"

enum filter_verdict {
    FILTERS_ALLOW,        // It has none, or just the runner's own, which allows them.
    FILTERS_NEED_READING, // That takes a stop, and CAP_SYS_ADMIN.
    FILTERS_MAY_KILL,
};

// Without touching the process. `is_descendant` says that it has inherited the runner's filters. The cause,
// here and below, follows "it".
enum filter_verdict filters_judge(const pid_list *tids, bool is_descendant, struct error *cause);

// For a thread in a stop. Adds what its filters refuse, and returns whether the sampler can do without.
bool filters_read(pid_t tid, uint64_t refused[WIRE_SYSCALL_WORDS], struct error *cause);

#endif
