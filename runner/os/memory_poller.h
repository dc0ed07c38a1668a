// Reads the memory of processes on a thread of its own, so that there is no gap while its owner is busy.
#ifndef TICKPROF_OS_MEMORY_POLLER_H
#define TICKPROF_OS_MEMORY_POLLER_H

#include "base/vector.h"
#include "os/process_memory.h"

struct memory_reading {
    uint64_t time_ns;
    struct process_memory memory; // Zero once the process has ended.
};
typedef VECTOR(struct memory_reading) memory_reading_list;

struct memory_poller;
struct polled_process;

// NULL where no thread can be started.
struct memory_poller *memory_poller_create(void);

// Accepts NULL. All processes must have been removed.
void memory_poller_free(struct memory_poller *poller);

struct polled_process *memory_poller_add(struct memory_poller *poller, pid_t pid);
void memory_poller_remove(struct memory_poller *poller, struct polled_process *process);

// Takes the readings up to that time, the oldest first. Each differs noticeably from the one before. The
// caller frees the list.
memory_reading_list memory_poller_take(struct memory_poller *poller, struct polled_process *process,
                                       uint64_t until_ns);

#endif
