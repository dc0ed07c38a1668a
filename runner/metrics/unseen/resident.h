// How much of a process's resident memory must have come from mmap or the break.
#ifndef TICKPROF_METRICS_UNSEEN_RESIDENT_H
#define TICKPROF_METRICS_UNSEEN_RESIDENT_H

#include <stdint.h>
#include <sys/types.h>

// All that is anonymous, less what may be variables and stacks; zero where the process is gone or closed to
// us. The kernel walks the page tables for this, so ask seldom.
uint64_t unseen_resident_dynamic(pid_t pid);

#endif
