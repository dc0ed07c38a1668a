// Polls a process tree in /proc, and samples its running threads with ptrace. All calls are for the main
// thread, which must hand it whatever wait reports.
#ifndef TICKPROF_SOURCES_PTRACE_TRACER_H
#define TICKPROF_SOURCES_PTRACE_TRACER_H

#include "sources/ptrace/target.h"

struct tracer;

// Borrows the options.
struct tracer *tracer_create(const struct tracer_options *options);
void tracer_free(struct tracer *tracer);

// Does what is due, and returns the time of the next call.
uint64_t tracer_poll(struct tracer *tracer);

// True where that report was the tracer's own affair.
bool tracer_on_wait(struct tracer *tracer, pid_t pid, int wait_status);

// Notices which processes have ended. Call it before the end of the main process is reported.
void tracer_catch_up(struct tracer *tracer);

// Whether it still follows the main process.
bool tracer_has_main(const struct tracer *tracer);

// Posts the last clocks of each process, and from then on takes no sample.
void tracer_finish(struct tracer *tracer);

// Waits until no thread has yet to stop and be released, at most that long. False if one has: it is in a wait
// that nothing interrupts, and is released later, or by the runner's exit.
bool tracer_settle(struct tracer *tracer, int64_t limit_ns);

#endif
