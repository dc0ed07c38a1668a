// The one way in which the hooks start a program: by exec, or in a new process.
#ifndef TICKPROF_PROCESS_CHILDREN_H
#define TICKPROF_PROCESS_CHILDREN_H

#include "common/launch/inspect.h"

#include <spawn.h>

struct launch {
    struct inspect_target target; // children_launch fills in `search_path`.
    bool spawns;
    const posix_spawn_file_actions_t *file_actions; // Of a spawn, or NULL.

    // Makes the real call with this environment, and returns zero or an errno. A spawn sets `pid`, if
    // it can be told.
    int (*start)(struct launch *launch, char *const *environment);
    void *context;
    int pid;
};

// Starts the program with the library where it can take it, and otherwise just as the caller asked.
// Returns what `start` did. Async-signal-safe, also in the child of a vfork.
int children_launch(struct launch *launch);

#endif
