// The control part of a message that passes one descriptor over a Unix socket.
#ifndef TICKPROF_COMMON_BARE_PASSING_H
#define TICKPROF_COMMON_BARE_PASSING_H

#include "common/bare/bytes.h"

#include <sys/socket.h>

// It must be zero before it receives.
union passing {
    char space[CMSG_SPACE(sizeof(int))];
    struct cmsghdr header;
};

// Without the padding, where a second descriptor would fit.
#define PASSING_SIZE CMSG_LEN(sizeof(int))

static inline void passing_set(union passing *passing, int descriptor) {
    passing->header =
        (struct cmsghdr){.cmsg_len = PASSING_SIZE, .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    bytes_copy(CMSG_DATA(&passing->header), &descriptor, sizeof descriptor);
}

// -1 where none has come.
static inline int passing_get(const union passing *passing) {
    int descriptor = -1;
    if (passing->header.cmsg_type == SCM_RIGHTS)
        bytes_copy(&descriptor, CMSG_DATA(&passing->header), sizeof descriptor);
    return descriptor;
}

#endif
