// Finds the thread that a request for a fine clock is about. The proof is a timer of ours in the kernel's
// list for that thread: it shows that the thread can take the signal, and which one that is.
#ifndef TICKPROF_SOURCES_POOL_FINE_TARGET_H
#define TICKPROF_SOURCES_POOL_FINE_TARGET_H

#include "wire/fine.h"

#include <sys/types.h>

struct fine_target {
    pid_t pid, tid; // As the runner sees them.
    int signal, timer;
};

// Whether the kernel lists timers at all.
bool fine_target_can_be_found(void);

// `own_tid` is the thread's id in its own pid namespace.
bool fine_target_find_in(pid_t pid, pid_t own_tid, struct fine_target *target);

// Where the process is known only by its own ids. It passes over those for which `is_taken` holds.
bool fine_target_search(const struct wire_fine_request *request, pid_t own_tid,
                        bool (*is_taken)(const void *context, pid_t pid), const void *context,
                        struct fine_target *target);

// Whether the thread still has that timer.
bool fine_target_stands(const struct fine_target *target);

// As in a request. Zero where it cannot be read.
uint32_t fine_target_pid_namespace(pid_t pid);

#endif
