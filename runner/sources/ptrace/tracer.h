// The second source of events: it watches a process tree through /proc, and samples running threads with
// ptrace. All calls are for the main thread, which must hand it whatever wait reports.
#ifndef TICKPROF_SOURCES_PTRACE_TRACER_H
#define TICKPROF_SOURCES_PTRACE_TRACER_H

#include "sources/preload/collector.h"

struct tracer_options {
    struct collector *collector;
    pid_t main_pid;
    uint64_t main_id;
    bool is_attached; // Otherwise the main process is a new child of the runner, which reports its end.
    bool follows_children;
    char *const *excluded; // Globs, ended by NULL.
    int64_t interval_ns;
};

struct tracer;

struct tracer *tracer_create(const struct tracer_options *options);
void tracer_free(struct tracer *tracer);

// Does what is due, and returns the time of the next call.
uint64_t tracer_tend(struct tracer *tracer);

// True where that report was the tracer's own affair.
bool tracer_on_wait(struct tracer *tracer, pid_t pid, int wait_status);

// Notices which processes have ended. Call it before the end of the main process is reported.
void tracer_catch_up(struct tracer *tracer);

// Whether it still follows the main process.
bool tracer_has_main(const struct tracer *tracer);

// Says its last word on each process, and from then on takes no sample.
void tracer_finish(struct tracer *tracer);

// Waits until no thread has yet to stop and be released, at most that long. False if one has: it is in a wait
// that nothing interrupts, and is released later, or by the runner's exit.
bool tracer_settle(struct tracer *tracer, int64_t limit_ns);

#endif
