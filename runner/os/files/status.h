// What the kernel knows of a file.
#ifndef TICKPROF_OS_FILES_STATUS_H
#define TICKPROF_OS_FILES_STATUS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

// Changes when a file is replaced or written to.
struct file_identity {
    uint64_t device, inode, modified_ns, size;
};

struct file_status {
    struct file_identity identity;
    uint64_t mount_id; // Zero before Linux 5.8.
    mode_t mode;
    uid_t owner;
};

// Takes the arguments and flags of statx. Allocates nothing.
bool file_status_at(int folder, const char *path, int flags, struct file_status *status);

// Asks no server, so it does not block, and misses what another machine has just changed.
bool file_status_cached(int descriptor, struct file_status *status);

bool file_identity_equals(const struct file_identity *left, const struct file_identity *right);

#endif
