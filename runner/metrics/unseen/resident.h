// How much of a process's resident memory must have come from mmap or the break.
#ifndef TICKPROF_METRICS_UNSEEN_RESIDENT_H
#define TICKPROF_METRICS_UNSEEN_RESIDENT_H

#include <stdint.h>
#include <sys/types.h>

struct unseen_resident {
    uint64_t dynamic_bytes; // All that is anonymous, less what may be variables and stacks.
    uint64_t sparse_bytes;  // What lies in mappings of WIRE_SPARSE_BYTES or more, with MAP_NORESERVE.
};

// Zeros where the process is gone or closed to us. The kernel walks the page tables for this, so ask seldom.
struct unseen_resident unseen_resident_read(pid_t pid);

#endif
