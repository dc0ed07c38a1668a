// Starts the main program, with all that the runner inherited and nothing that it added.
#ifndef TICKPROF_SESSION_LAUNCHER_H
#define TICKPROF_SESSION_LAUNCHER_H

#include "sources/source.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/types.h>

// What the runner changes for itself, or an earlier run of the command has used up.
struct inheritance {
    sigset_t mask;
    struct sigaction on_child;
    struct rlimit files;
    off_t input_offset; // Negative unless the standard input is a file.
};

// Call first. Blocks the signals that the supervisor handles, and those that a failed write would raise.
void launcher_take_over(struct inheritance *inherited);

// Whether execvp would find a file to execute.
bool launcher_can_find(const char *command);

struct launched {
    pid_t pid;
    int exec_errno;                // Where the failure is the program's.
    bool environment_was_too_long; // So it got the runner's own instead.
};

// Call while the runner has no other thread. Of the sources, only the first may have `holds_main`.
bool launcher_start(char *const *command, char *const *environment, const struct inheritance *inherited,
                    const source_set *sources, struct launched *launched, struct error *error);

// Before each start but the first.
void launcher_rewind_input(const struct inheritance *inherited);

// After the last start. Afterwards the runner holds none of the program's descriptors but stderr.
void launcher_let_go_of_descriptors(void);

// The runner's own. The program keeps the limit that it would have had.
void launcher_raise_file_limit(void);

#endif
