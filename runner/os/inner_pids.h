// Finds the runner's pid for a process that is known only by its pid in an inner namespace.
#ifndef TICKPROF_OS_INNER_PIDS_H
#define TICKPROF_OS_INNER_PIDS_H

#include "base/map.h"

#include <sys/types.h>

// What was in /proc at the last scan. A zeroed one is empty.
struct inner_pids {
    struct map by_pid;
};

// Only processes that are new since the last scan cost a file. Returns their number.
size_t inner_pids_scan(struct inner_pids *pids);

// `init` is the runner's pid for the namespace's first process. Zero where the scan saw no such process.
pid_t inner_pids_find(const struct inner_pids *pids, pid_t init, pid_t inner_pid);

void inner_pids_free(struct inner_pids *pids);

#endif
