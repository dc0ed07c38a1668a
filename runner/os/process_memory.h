// How much of a process is in RAM.
#ifndef TICKPROF_OS_PROCESS_MEMORY_H
#define TICKPROF_OS_PROCESS_MEMORY_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct process_memory {
    uint64_t resident_bytes;  // As ps and top show it, so with the pages that it shares.
    uint64_t anonymous_bytes; // The part that is neither a file nor shared memory.
};

// False where it has ended, or /proc does not tell. It takes no lock of the process, so it cannot stall.
bool process_memory_read(pid_t pid, struct process_memory *memory);

#endif
