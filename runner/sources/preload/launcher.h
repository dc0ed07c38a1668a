// Starts the main program, with all that the runner inherited and nothing that it added.
#ifndef TICKPROF_SOURCES_PRELOAD_LAUNCHER_H
#define TICKPROF_SOURCES_PRELOAD_LAUNCHER_H

#include "base/error.h"
#include "wire/pool.h"

#include <signal.h>

struct inherited_signals {
    sigset_t mask;
    struct sigaction on_child;
};

// Call first. Blocks the signals that the supervisor handles, and those that a failed write would raise.
void launcher_take_signals(struct inherited_signals *inherited);

struct launcher_options {
    int64_t tick_ns, interval_ns;
    bool follow_children;
    char *const *excluded; // Globs, ended by NULL.
    bool supports_runtimes, supports_itt, observes_waits;
    bool needs_library;
};

// Fills in all but the ticket's way to the pool.
bool launcher_prepare(const struct launcher_options *options, struct wire_settings *settings,
                      struct wire_ticket *ticket, struct error *error);

// Whether the command can take the library.
enum wire_verdict launcher_inspect(char *const *command, const struct wire_settings *settings);

struct launched {
    pid_t pid;
    enum wire_verdict verdict;
    int exec_errno; // Where the failure is the program's.
};

// Injects the library if `launched->verdict` is WIRE_SAMPLED. Call before any thread has started. Afterwards
// the runner holds none of the program's descriptors but stderr.
bool launcher_start(char *const *command, const struct wire_settings *settings,
                    const struct wire_ticket *ticket, const struct inherited_signals *inherited,
                    struct launched *launched, struct error *error);

#endif
