// Decides how a new program is sampled: by the preload, by the placed sampler, or not at all.
#ifndef TICKPROF_PROCESS_LAUNCH_H
#define TICKPROF_PROCESS_LAUNCH_H

#include "common/launch/inspect.h"

#include <spawn.h>

struct launch {
    struct inspect_target target;
    bool spawns;
    const posix_spawn_file_actions_t *file_actions; // Of a spawn, or NULL.

    // Makes the real call with this environment, and returns zero or an errno. A spawn sets `pid`, if
    // it can be told.
    int (*start)(struct launch *launch, char *const *environment);
    void *context;
    int pid;
};

// What differs between a hook of libc's function and one of the bare system call.
struct launch_steps {
    enum wire_verdict (*inspect)(const struct launch *launch, bool *exists);
    int (*start)(struct launch *launch, char *const *environment);

    // With the variables that bring the preload in. E2BIG where there is no room for them.
    int (*start_wrapped)(struct launch *launch, const struct wire_ticket *ticket);
};

// Returns what the start did. Async-signal-safe, also in the child of a vfork.
int launch_program(struct launch *launch, const struct launch_steps *steps);

#endif
