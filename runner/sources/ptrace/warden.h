// Takes the placed sampler out of the processes that a run has attached to. A busy process leaves by itself
// at its next tick, but an idle one needs a visit. That is the job of a child of the runner, in a session of
// its own, so that it is done after a SIGKILL too.
#ifndef TICKPROF_SOURCES_PTRACE_WARDEN_H
#define TICKPROF_SOURCES_PTRACE_WARDEN_H

#include "os/proc.h"
#include "sources/ptrace/sampler.h"

struct warden_orders {
    const struct sampler *sampler;
    uint64_t run_id;
    uint64_t start_ns; // On CLOCK_BOOTTIME.
    pid_list older;    // The processes that were there at the start. Any later one is looked at too.
    bool ticks_interrupt_calls;
};

struct warden {
    const struct warden_orders *orders;
    pid_t pid; // Not positive where there is no child, and the runner does the job itself.
    int channel;
};

// Before any thread has started. Borrows the orders.
struct warden warden_start(const struct warden_orders *orders);

// Once the runner traces no thread, and the pools are detached. Returns when the job is done. Does nothing
// for a zeroed one, and leaves one.
void warden_finish(struct warden *warden);

#endif
