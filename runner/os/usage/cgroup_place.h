// A cgroup that the user has named, in the hierarchy that perf follows: the v1 hierarchy with the controller
// perf_event if there is one, and else v2.
#ifndef TICKPROF_OS_USAGE_CGROUP_PLACE_H
#define TICKPROF_OS_USAGE_CGROUP_PLACE_H

#include "base/error.h"
#include "os/proc.h"

struct cgroup_place {
    char *folder;
    char *path; // As /proc/PID/cgroup spells it.
    ino_t inode;
};

// `name` is a folder, or a path or a whole line from /proc/PID/cgroup. One of another hierarchy stands for
// its namesake, if the two hold the same processes. The cause follows a colon.
bool cgroup_place_find(const char *name, struct cgroup_place *place, struct error *cause);
void cgroup_place_free(struct cgroup_place *place);

// False also where another has been made under its name.
bool cgroup_place_exists(const struct cgroup_place *place);

// Its processes, with those of the cgroups below it, in order. Free the vector.
pid_list cgroup_place_processes(const struct cgroup_place *place);

#endif
