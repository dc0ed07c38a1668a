// The CPU that a program may have: the cores of its affinity, how idle they were, and its cgroup's limits.
#ifndef TICKPROF_OS_USAGE_CORES_H
#define TICKPROF_OS_USAGE_CORES_H

#include "domain/figure_names.h"
#include "os/proc.h"

struct cores;

// The cgroup is the main process's, also after it has moved.
struct cores *cores_create(pid_t main_pid, bool has_older_processes);
void cores_free(struct cores *cores);

// `threads` are all of the tree's that live.
void cores_poll(struct cores *cores, const pid_list *threads, bool is_last);

// Sets the figures of cores and of throttling.
void cores_measure(const struct cores *cores, struct measure figures[FIGURE_COUNT]);

#endif
