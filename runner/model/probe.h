// What the model asks the kernel. Pids are the runner's.
#ifndef TICKPROF_MODEL_PROBE_H
#define TICKPROF_MODEL_PROBE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

// As in os/process_status.h.
struct process_probe {
    bool (*exists)(pid_t pid);
    bool (*is_running)(pid_t pid);
    uint64_t (*cpu_ns)(pid_t pid);
    uint64_t (*now_ns)(void);
    size_t (*read_command_line)(pid_t pid, char *words, size_t room); // May be NULL.
};

extern const struct process_probe probe_of_kernel;

#endif
