// What passes between the runner and a file proxy. A byte on their socket, perhaps with a descriptor, gives
// the other side its turn at the exchange, which lies in shared memory.
#ifndef TICKPROF_OS_FILES_PROXY_PROTOCOL_H
#define TICKPROF_OS_FILES_PROXY_PROTOCOL_H

#include "os/files/status.h"

#include <stdatomic.h>

enum { PROXY_MAX_BYTES = 64 << 10 };

enum proxy_call {
    PROXY_LOCATE, // Opens the path in `bytes` with O_PATH and `flags`, and sends that descriptor back.
    // A location that comes with either of these replaces the open file.
    PROXY_READ,
    PROXY_STATUS,
    PROXY_CLOSE,
};

struct proxy_request {
    enum proxy_call call;
    int flags;
    uint64_t offset;
    size_t size;
};

struct proxy_exchange {
    struct proxy_request request;
    ssize_t result; // Or minus the errno.
    struct file_status status;

    // The system call that is under way, for the runner to see whether the proxy is stuck, and in what.
    _Atomic uint64_t step;
    struct file_status step_file; // The file or folder that it asks; zeroed where that is not known.
    uint64_t step_path_hash;

    char bytes[PROXY_MAX_BYTES];
};

// The descriptor may be -1. Both are false where the other side is gone.
bool proxy_give_turn(int socket, int descriptor);
bool proxy_take_turn(int socket, int *descriptor);

// The life of the proxy. It allocates nothing, since another thread may have held malloc's lock at its birth.
__attribute__((noreturn)) void proxy_serve(int socket, struct proxy_exchange *exchange);

#endif
