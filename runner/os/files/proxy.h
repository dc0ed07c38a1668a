// A child process that makes the file system calls which may never return. A thread would not do: one that
// waits for a FUSE server cannot be killed, and keeps its process from ending.
//
// A zeroed proxy starts when it is first needed. One that is stuck is left behind, and listed in stalls.h.
// Calls fail with errno set, to FILE_STALLED in that case. One thread at a time may use a proxy.
#ifndef TICKPROF_OS_FILES_PROXY_H
#define TICKPROF_OS_FILES_PROXY_H

#include "base/vector.h"
#include "os/files/status.h"

struct proxy {
    pid_t pid; // Zero while there is no process.
    int socket;
    struct proxy_exchange *exchange;
    bool owes_answer;
    uint64_t open_serial; // Of the file that it has open, or zero.
    VECTOR(pid_t) left_behind;
};

// False where no process can be made.
bool proxy_start(struct proxy *proxy);
void proxy_stop(struct proxy *proxy);

// Returns an O_PATH descriptor, or -1.
int proxy_locate(struct proxy *proxy, const char *path, int flags);

// The same, but it fails at the deadline, and at once while that answer is still due. It lists no stall.
int proxy_locate_before(struct proxy *proxy, const char *path, uint64_t deadline_ns);

struct proxy_file {
    int location;    // An O_PATH descriptor.
    uint64_t serial; // Unique, and not zero.
};

// Like pread, so it may read less.
ssize_t proxy_read(struct proxy *proxy, struct proxy_file file, void *bytes, size_t size, uint64_t offset);
bool proxy_read_status(struct proxy *proxy, struct proxy_file file, struct file_status *status);
void proxy_close(struct proxy *proxy, struct proxy_file file);

#endif
