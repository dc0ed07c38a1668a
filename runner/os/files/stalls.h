// The file systems and paths that do not answer at present, so that none is waited for twice. The list is
// shared with every process that is forked after stalls_share.
#ifndef TICKPROF_OS_FILES_STALLS_H
#define TICKPROF_OS_FILES_STALLS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum { STALL_SECONDS = 5 }; // Without an answer to one system call.

// What a call depends on. Either may be zero.
struct stall_cause {
    uint64_t device, path_hash;
};

void stalls_share(void);

// A stall lasts until the process that is stuck in it gets through, and removes it.
void stalls_add(pid_t stuck, struct stall_cause cause, const char *path);
void stalls_remove(pid_t stuck);

// Also true of everything once the list is full, which bounds the waiting and the stuck processes.
bool stalls_include(struct stall_cause cause);

// The path of the first stall, even if that is over; or NULL.
const char *stalls_first_path(void);

#endif
