// The runner's main thread during a run. It stands in for the program towards the shell and whoever sends
// signals.
#ifndef TICKPROF_SESSION_SUPERVISOR_H
#define TICKPROF_SESSION_SUPERVISOR_H

#include "os/usage/usage.h"
#include "session/control.h"
#include "session/sentinel.h"

#include <signal.h>

// The signals that must be blocked in every thread.
void supervisor_signals(sigset_t *signals);

// Whether it is SIGINT or the like, and the runner was not started with it ignored.
bool supervisor_signal_asks_to_end(int signal);

struct supervisor {
    const struct capabilities *capabilities; // Of the run.
    pid_t main_pid;                          // Zero for MAIN_NONE.
    bool waits_for_all; // Also for orphans, which come to the runner if it is a subreaper.
    const source_set *sources;
    struct collector *collector;
    struct sentinel *sentinel;
    struct control *control;
    struct usage *usage;
};

struct supervisor_result {
    int wait_status;       // Of the main process.
    bool interrupted;      // By Ctrl-C on the terminal, whatever the program made of it.
    bool was_asked_to_end; // Likewise, by any signal that does so.
};

// Returns when the run is over. For MAIN_CHILD that is when the program ends, which may be long after the
// collection; otherwise it is when the collection ends. Posts an EVENT_REAPED for each child.
struct supervisor_result supervisor_run(const struct supervisor *supervisor);

#endif
