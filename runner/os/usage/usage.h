// What a program's tree has used, by the kernel's counts. The whole is what the runner has reaped, plus what
// /proc shows of the processes that live, less what those had used before the run.
#ifndef TICKPROF_OS_USAGE_USAGE_H
#define TICKPROF_OS_USAGE_USAGE_H

#include "domain/figure_names.h"
#include "os/usage/cgroup_place.h"

#include <sys/resource.h>

struct usage;

// Call it right after the launch, while the runner is still as large as when it forked and has one thread.
// `has_older_processes` says that they ran before the run began. Without a main process the pid is zero, the
// figures are lower bounds, and the cgroup is the runner's.
struct usage *usage_create(pid_t main_pid, bool has_older_processes);

// In place of a tree, the whole machine or a cgroup: see system_usage.h.
struct usage *usage_create_for_system(const struct cgroup_place *cgroup);
void usage_free(struct usage *usage);

// The main thread calls these: for each process of the tree that it has waited for, and after the last.
void usage_on_reaped(struct usage *usage, const struct rusage *reaped);
void usage_end_reaping(struct usage *usage);

// The rest is for one other thread at a time. `pids` are processes of the tree, each after its parent; those
// of earlier polls are remembered.
void usage_poll(struct usage *usage, const pid_list *pids, bool is_last);

// Sets the figures that are known. Until the last poll, those that grow are lower bounds. So they are if they
// fall short of `cpu_seconds`, by the clocks: then a process ended without anyone in the tree waiting for it.
void usage_measure(struct usage *usage, double cpu_seconds, struct measure figures[FIGURE_COUNT]);

#endif
