// Places the sampler in the programs that do not take the preload: at their exec where a hook announces that,
// and otherwise once the scout has found them. All calls but tracer_review are for the main thread, since
// Yama lets only an ancestor trace, and that thread must hand over whatever wait reports.
#ifndef TICKPROF_SOURCES_PTRACE_TRACER_H
#define TICKPROF_SOURCES_PTRACE_TRACER_H

#include "sources/collector.h"

struct tracer_options {
    const struct source_request *request;
    const struct wire_settings *settings;
    const struct wire_ticket *ticket; // The main process's.
    enum wire_verdict main_verdict;
    struct collector *collector;
    int epoll; // The tracer adds its descriptors, with themselves as their data.

    void *owner;
    int (*pool_of)(void *owner, uid_t user); // A descriptor, or -1.
    bool (*find_sampler)(char *path, size_t size, struct error *error);
};

struct tracer;

// Before any thread has started. Borrows what the options point to.
struct tracer *tracer_create(const struct tracer_options *options);
void tracer_free(struct tracer *tracer);

// For the runner's child, which is about to exec.
void tracer_await_main(struct tracer *tracer, pid_t pid);

// Attaching, before any thread has started. The first begins with the target. Until the second is false, call
// tracer_take_stops and tracer_poll. The third then fails with the target, or goes on with its descendants.
bool tracer_attach(struct tracer *tracer, struct error *error);
bool tracer_is_attaching(struct tracer *tracer);
bool tracer_attach_descendants(struct tracer *tracer, struct error *error);

// Returns whether the caller is traced now. `peer` is its process, as the socket has it.
bool tracer_on_exec_call(struct tracer *tracer, pid_t peer, const struct wire_exec_call *call);

// True where that report was the tracer's own affair.
bool tracer_on_wait(struct tracer *tracer, pid_t pid, int wait_status);

// The same for a caller that is not waiting for children yet. Sleeps briefly where there is nothing to do.
void tracer_take_stops(struct tracer *tracer);

void tracer_on_readable(struct tracer *tracer, int descriptor);

// Does what is due, and returns the time of the next call.
uint64_t tracer_poll(struct tracer *tracer);

// For the collector's thread: see scout_review.
bool tracer_review(struct tracer *tracer, const struct batch *batch);

// Whether the process that it has attached to is still there.
bool tracer_has_target(const struct tracer *tracer);

// Posts the last events, and from then on places nothing. It may be called again.
void tracer_finish(struct tracer *tracer);

// Waits briefly until it traces no thread.
void tracer_settle(struct tracer *tracer);

// After both: takes the sampler out of the processes that it has attached to.
void tracer_leave(struct tracer *tracer);

#endif
