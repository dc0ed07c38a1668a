// Finds things in HotSpot's code cache. What it has once committed stays readable, so nothing here can fault.
#ifndef TICKPROF_RUNTIMES_JAVA_COMPANION_CODE_CACHE_H
#define TICKPROF_RUNTIMES_JAVA_COMPANION_CODE_CACHE_H

#include "target.h"

struct code_bounds {
    uintptr_t start, size;
};

static inline bool code_bounds_hold(struct code_bounds bounds, uintptr_t address) {
    return address - bounds.start < bounds.size;
}

// Of all that is reserved. Empty until the JVM has set the cache up; call the others only after that.
struct code_bounds code_cache_bounds(const struct target_memory *memory, uintptr_t pc);

bool code_cache_holds(const struct target_memory *memory, uintptr_t address, size_t size);

// The blob around an address, or zero. As much as a compiled method's header is readable there, but a
// compiler thread may be overwriting it.
uintptr_t code_cache_find_blob(const struct target_memory *memory, uintptr_t address);

#endif
