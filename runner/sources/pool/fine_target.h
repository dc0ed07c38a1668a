// Finds the thread that a request for a fine clock is about. The proof is a timer of ours in the kernel's
// list for that thread: it shows that the thread can take the signal, and which one that is.
#ifndef TICKPROF_SOURCES_POOL_FINE_TARGET_H
#define TICKPROF_SOURCES_POOL_FINE_TARGET_H

#include "base/map.h"
#include "base/vector.h"
#include "wire/fine.h"

#include <stdio.h>
#include <sys/types.h>

struct fine_target {
    pid_t pid, tid; // As the runner sees them.
    pid_t own_tid;  // In its own pid namespace.
    int signal, timer;
};

// What has been read of one process's list, which saves reading it again for each of thousands of threads. It
// may be as old as its first use. A zeroed one is empty.
struct timer_list {
    pid_t pid;
    bool is_inner; // In another pid namespace.
    FILE *rest;
    VECTOR(struct fine_target) timers;
    struct map places; // By own_tid: one more than an index.
};

void timer_list_clear(struct timer_list *list);

// Whether the kernel lists timers at all.
bool fine_target_can_be_found(void);

bool fine_target_find_in(struct timer_list *list, pid_t pid, pid_t own_tid, struct fine_target *target);

// Where the process is known only by its own ids. It passes over those for which `is_taken` holds.
bool fine_target_search(struct timer_list *list, const struct wire_fine_request *request, pid_t own_tid,
                        bool (*is_taken)(const void *context, pid_t pid), const void *context,
                        struct fine_target *target);

// Whether the thread still has that timer.
bool fine_target_stands(struct timer_list *list, const struct fine_target *target);

// As in a request. Zero where it cannot be read.
uint32_t fine_target_pid_namespace(pid_t pid);

#endif
