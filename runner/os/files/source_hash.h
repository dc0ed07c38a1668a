// The value of `files.hash`, by which a reader can tell that a source file has changed since the profile.
#ifndef TICKPROF_OS_FILES_SOURCE_HASH_H
#define TICKPROF_OS_FILES_SOURCE_HASH_H

#include "os/files/file.h"

#include <stddef.h>
#include <stdint.h>

struct source_hash {
    char text[33];
};

// Empty unless the path leads to a regular file of at most 64 MB that has not changed since that time.
struct source_hash source_hash_of(const char *path, uint64_t unchanged_since_unix_ns);

// Its two steps. The contents end with an added NUL, and the caller frees them; NULL for too large a file.
char *source_hash_read(struct file *file, size_t *size);
struct source_hash source_hash_of_bytes(const char *bytes, size_t size);

#endif
