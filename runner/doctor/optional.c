#include "doctor/optional.h"

#include "base/memory.h"
#include "os/process_maps.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

// These run in a child that exits at once, so they close nothing.

static bool reads_own_memory(void) {
    char from = 0, to;
    return process_vm_readv(getpid(), &(struct iovec){&to, 1}, 1, &(struct iovec){&from, 1}, 1, 0) == 1;
}

static bool listens(void) {
    int listener = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    struct sockaddr any_name = {.sa_family = AF_UNIX};
    return listener >= 0 && bind(listener, &any_name, sizeof any_name.sa_family) == 0 &&
           listen(listener, 1) == 0;
}

static void open_mapped_file(const struct process_map *map, void *opened) {
    char *path = memory_format("/proc/self/map_files/%" PRIx64 "-%" PRIx64, map->start, map->end);
    *(bool *)opened |= open(path, O_RDONLY) >= 0;
    free(path);
}

static bool opens_mapped_files(void) {
    bool opened = false;
    process_maps_read(getpid(), open_mapped_file, &opened);
    return opened;
}

static bool can_be_traced(void) { return ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0; }

const struct feature optional_features[] = {
    {"process_vm_readv", "whole stacks of goroutines and hand-made coroutines", reads_own_memory},
    {"Unix sockets", "following programs to another user or into a namespace", listens},
    {"/proc/PID/map_files", "a last way to the names in a deleted library", opens_mapped_files},
    {"ptrace", "sampling static, Go and musl programs, and attaching", can_be_traced},
    {0},
};

bool optional_is_allowed(const struct feature *feature) {
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        _exit(!feature->works());
    }
    int status = -1;
    if (child > 0 && waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
    }
    return status == 0;
}
