// What a run has sampled, as its `source` tells: a tree of processes, or the CPUs with all that ran there.
#ifndef TICKPROF_DOMAIN_RUN_SCOPE_H
#define TICKPROF_DOMAIN_RUN_SCOPE_H

#include <stdbool.h>
#include <string.h>

#define SOURCE_NAME_SYSTEM "system"
#define SOURCE_NAME_CGROUP "cgroup " // The path follows, as /proc/PID/cgroup spells it.

// The path of the cgroup to which a run was narrowed, or NULL. Here and below the source may be NULL.
static inline const char *run_scope_cgroup(const char *source) {
    size_t length = strlen(SOURCE_NAME_CGROUP);
    return source && strncmp(source, SOURCE_NAME_CGROUP, length) == 0 ? source + length : NULL;
}

// Whether it is of the whole machine or of a cgroup.
static inline bool run_is_system(const char *source) {
    return source && (strcmp(source, SOURCE_NAME_SYSTEM) == 0 || run_scope_cgroup(source));
}

#endif
