// What the model asks the kernel. Pids are the runner's.
#ifndef TICKPROF_MODEL_PROBE_H
#define TICKPROF_MODEL_PROBE_H

#include "base/vector.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct thread_reading {
    pid_t tid, own_tid;
    uint64_t cpu_ns, turns; // The latter is how often it was given a CPU; zero where unknown.

    bool is_examined; // Only then is `own_tid` right in another pid namespace, and the rest set.
    bool holds_tick;  // A timer's signal is pending, and blocked.
    bool is_dying;    // It dumps core, or has let go of its memory.
    bool ignores_sigprof, is_traced;
    uint64_t process_ticks_ns; // Only where it is traced: its process's CPU time as ticks have counted it.
    char name[16];
};

typedef VECTOR(struct thread_reading) thread_reading_list;

struct process_probe {
    // As in os/process_status.h.
    bool (*exists)(pid_t pid);
    bool (*is_running)(pid_t pid);
    uint64_t (*cpu_ns)(pid_t pid);
    uint64_t (*now_ns)(void);
    size_t (*read_command_line)(pid_t pid, char *words, size_t room); // May be NULL.

    // These may be NULL together. Times are zero where unknown.
    void (*list_threads)(pid_t pid, thread_reading_list *list);
    void (*examine_thread)(pid_t pid, struct thread_reading *thread);
    uint64_t (*thread_cpu_ns)(pid_t pid, pid_t tid);
    uint64_t (*children_cpu_ns)(pid_t pid); // Of those that it has reaped. Up to 20 ms too low.
};

extern const struct process_probe probe_of_kernel;

#endif
