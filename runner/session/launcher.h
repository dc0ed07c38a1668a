// Starts the main program, with all that the runner inherited and nothing that it added.
#ifndef TICKPROF_SESSION_LAUNCHER_H
#define TICKPROF_SESSION_LAUNCHER_H

#include "sources/source.h"

#include <signal.h>
#include <sys/types.h>

struct inherited_signals {
    sigset_t mask;
    struct sigaction on_child;
};

// Call first. Blocks the signals that the supervisor handles, and those that a failed write would raise.
void launcher_take_signals(struct inherited_signals *inherited);

// Whether execvp would find a file to execute.
bool launcher_can_find(const char *command);

struct launched {
    pid_t pid;
    int exec_errno;                // Where the failure is the program's.
    bool environment_was_too_long; // So it got the runner's own instead.
};

// Call before any thread has started. Afterwards the runner holds none of the program's descriptors but
// stderr. `holder` is a source with `holds_main`, or NULL.
bool launcher_start(char *const *command, char *const *environment, const struct inherited_signals *inherited,
                    struct event_source *holder, struct launched *launched, struct error *error);

// The runner's own, once no program can inherit it. launcher_start does that itself.
void launcher_raise_file_limit(void);

#endif
