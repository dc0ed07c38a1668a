// The processes that the tracer has dealt with, and what only the kernel can tell of them: how they end, and
// the time of their io_uring workers.
#ifndef TICKPROF_SOURCES_PTRACE_WATCH_H
#define TICKPROF_SOURCES_PTRACE_WATCH_H

#include "base/map.h"
#include "os/proc.h"
#include "sources/collector.h"

struct worker {
    pid_t tid, own_tid;
    uint64_t cpu_ns;
};

struct watched {
    pid_t pid;
    uint64_t id;
    uint64_t layout; // Tells its programs apart. Zero until one has been announced, or found unsampled.
    bool is_settled; // Nothing more is tried for that program.
    int descriptor;  // A pidfd, or -1.
    bool is_missed;  // It has no sampler, and its parent may reap it unseen, so its clock is read while it
                     // runs.
    VECTOR(struct worker) workers;
    struct map idle_threads; // From a tid to the CPU time up to which it is left alone.
};

// Zero it, and set the first two.
struct watch {
    struct collector *collector;
    int epoll;                          // Is told of each pidfd.
    VECTOR(struct watched *) processes; // The oldest first.
    uint64_t next_poll_ns;
};

void watch_free(struct watch *watch);

struct watched *watch_find(const struct watch *watch, pid_t pid);

// Returns the one that is there if it has that id.
struct watched *watch_add(struct watch *watch, pid_t pid, uint64_t id);

// With `are_older`, their time so far is left out.
void watch_add_workers(struct watch *watch, struct watched *process, const pid_list *tids, bool are_older);

// A thread without a timer is worth a stop once it works, which one that was never noted is taken to do.
void watch_note_idle(struct watched *process, pid_t tid);
void watch_give_up_thread(struct watched *process, pid_t tid);
bool watch_has_worked(const struct watched *process, pid_t tid);

// Posts the end of the process with that pidfd.
void watch_on_readable(struct watch *watch, int descriptor);

// Does what is due, or with `is_forced` all. Returns the time of the next call.
uint64_t watch_poll(struct watch *watch, bool is_forced);

// For the end of an attach: the clocks of those that run on.
void watch_post_last_clocks(struct watch *watch);

uint64_t watch_layout_of(const struct proc_stat *status);

#endif
