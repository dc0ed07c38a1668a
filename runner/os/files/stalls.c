#include "os/files/stalls.h"

#include "base/memory.h"

#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { MAX_STALLS = 8 };

struct stall {
    _Atomic pid_t stuck; // Zero in a free entry. Set after `cause`.
    struct stall_cause cause;
};

// Only one thread of all the processes adds at a time: a parent waits while its isolated child works.
static struct {
    struct stall entries[MAX_STALLS];
    char first_path[PATH_MAX];
} * shared;

static void map_list(void) {
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) memory_exhausted();
}

void stalls_share(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, map_list);
}

void stalls_add(pid_t stuck, struct stall_cause cause, const char *path) {
    if (!*shared->first_path) snprintf(shared->first_path, sizeof shared->first_path, "%s", path);
    for (struct stall *stall = shared->entries; stall < shared->entries + MAX_STALLS; stall++) {
        if (stall->stuck) continue;
        stall->cause = cause;
        stall->stuck = stuck;
        return;
    }
}

void stalls_remove(pid_t stuck) {
    for (struct stall *stall = shared->entries; stall < shared->entries + MAX_STALLS; stall++)
        if (stall->stuck == stuck) stall->stuck = 0;
}

bool stalls_include(struct stall_cause cause) {
    size_t count = 0;
    for (const struct stall *stall = shared->entries; stall < shared->entries + MAX_STALLS; stall++) {
        if (!stall->stuck) continue;
        if ((cause.device && cause.device == stall->cause.device) ||
            (cause.path_hash && cause.path_hash == stall->cause.path_hash))
            return true;
        count++;
    }
    return count == MAX_STALLS;
}

const char *stalls_first_path(void) { return shared && *shared->first_path ? shared->first_path : NULL; }
