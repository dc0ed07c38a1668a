// Keeps one copy of equal things.
#ifndef TICKPROF_CODE_UNWIND_INTERN_H
#define TICKPROF_CODE_UNWIND_INTERN_H

#include "base/map.h"
#include "base/memory.h"

#include <stdlib.h>

// The bytes are compared as they are, so a struct's padding must be zero. The copy lasts until intern_free.
static inline const void *intern(struct map *copies, const void *bytes, size_t size) {
    struct map_key key = map_key_of_bytes(0, bytes, size);
    if (!map_get_pointer(copies, key)) map_put_pointer(copies, key, memory_copy(bytes, size));
    return map_get_pointer(copies, key);
}

static inline void intern_free(struct map *copies) {
    MAP_EACH (entry, copies) free(entry->pointer);
    map_free(copies);
}

#endif
