// The runner's main thread during a run. It stands in for the program towards the shell and whoever sends
// signals.
#ifndef TICKPROF_SESSION_SUPERVISOR_H
#define TICKPROF_SESSION_SUPERVISOR_H

#include "os/usage/usage.h"
#include "session/control.h"
#include "session/sentinel.h"
#include "sources/preload/pool_server.h"
#include "sources/ptrace/tracer.h"

#include <signal.h>

// The signals that must be blocked in every thread.
void supervisor_signals(sigset_t *signals);

struct supervisor {
    pid_t main_pid;
    bool waits_for_all; // Also for orphans, which come to the runner if it is a subreaper.
    struct collector *collector;
    struct listener *server; // May be NULL, like the tracer.
    struct sentinel *sentinel;
    struct control *control;
    struct tracer *tracer;
    struct usage *usage;
    bool is_attached; // The main process is not the runner's: it gets no signals, and is not waited for.
};

struct supervisor_result {
    int wait_status;  // Of the main process.
    bool interrupted; // By Ctrl-C on the terminal, whatever the program made of it.
};

// Returns when the run is over, which may be long after the collection. Posts a WIRE_REAPED for each child.
struct supervisor_result supervisor_run(const struct supervisor *supervisor);

#endif
