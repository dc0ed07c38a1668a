#include "os/files/source_hash.h"

#include "base/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

#define MAX_SOURCE_BYTES (64 << 20)

char *source_hash_read(struct file *file, size_t *size) {
    *size = file->status.identity.size;
    if (*size > MAX_SOURCE_BYTES) return NULL;
    char *bytes = memory_zeroed(*size + 1, 1);
    if (file_read(file, bytes, *size, 0) == (ssize_t)*size) return bytes;
    free(bytes);
    return NULL;
}

struct source_hash source_hash_of_bytes(const char *bytes, size_t size) {
    struct source_hash hash;
    XXH128_hash_t value = XXH3_128bits(bytes, size);
    snprintf(hash.text, sizeof hash.text, "%016" PRIx64 "%016" PRIx64, value.high64, value.low64);
    return hash;
}

struct source_hash source_hash_of(const char *path, uint64_t unchanged_since_unix_ns) {
    size_t size;
    struct file file;
    bool is_wanted = file_open(&file, path) && file.status.identity.modified_ns <= unchanged_since_unix_ns;
    char *bytes = is_wanted ? source_hash_read(&file, &size) : NULL;
    file_close(&file);
    struct source_hash hash = bytes ? source_hash_of_bytes(bytes, size) : (struct source_hash){""};
    free(bytes);
    return hash;
}
