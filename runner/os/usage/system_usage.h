// What the whole machine or a cgroup has used, by the kernel's counts. It reads no process.
#ifndef TICKPROF_OS_USAGE_SYSTEM_USAGE_H
#define TICKPROF_OS_USAGE_SYSTEM_USAGE_H

#include "domain/figure_names.h"
#include "os/usage/cgroup_place.h"

struct system_usage;

// Counts from now on. Borrows the cgroup, which is NULL for the machine.
struct system_usage *system_usage_create(const struct cgroup_place *cgroup);
void system_usage_free(struct system_usage *usage);

void system_usage_poll(struct system_usage *usage, bool is_last);

// Sets the figures that are known. Those that grow are lower bounds until the last poll, and if the cgroup
// was gone by then.
void system_usage_measure(const struct system_usage *usage, struct measure figures[FIGURE_COUNT]);

#endif
