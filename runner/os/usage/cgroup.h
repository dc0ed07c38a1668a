// The CPU quota and the throttling of a cgroup, v1 or v2, with those of its ancestors that a mount shows.
#ifndef TICKPROF_OS_USAGE_CGROUP_H
#define TICKPROF_OS_USAGE_CGROUP_H

#include "domain/figure_names.h"

struct cgroup;

// Takes the texts of /proc/PID/cgroup and of the reader's own mountinfo, whose paths both start from the root
// of the reader's cgroup namespace. Never NULL: of a cgroup that no mount shows, nothing is known.
struct cgroup *cgroup_find(const char *membership, const char *mounts);
void cgroup_free(struct cgroup *cgroup);

// The tightest quota, in cores. Unknown also where there is none.
struct measure cgroup_quota(const struct cgroup *cgroup);

// Seconds since cgroup_find, at the level that was throttled most. The kernel sums them over the CPUs, for
// all processes of that level.
struct measure cgroup_throttled(const struct cgroup *cgroup);

#endif
