// Compilers call these two for large structs. Being hidden, they serve this library alone.
#include "common/bare/bytes.h"

void *memcpy(void *to, const void *from, size_t size) {
    bytes_copy(to, from, size);
    return to;
}

void *memset(void *to, int value, size_t size) {
    arch_fill(to, value, size);
    return to;
}
