// Tells a live Python object from a stale or arbitrary pointer, without touching the memory.
//
// A probe and then a read would race with another thread's munmap. Instead the kernel compares the object's
// type and reference count where they lie. An object that passes cannot go away during the sample: either
// this thread holds the GIL, or it gave that up with whole frames, which own all that they point at.
#ifndef TICKPROF_RUNTIMES_PYTHON_GUEST_OBJECTS_H
#define TICKPROF_RUNTIMES_PYTHON_GUEST_OBJECTS_H

#include "runtimes/python/guest/interpreter.h"

// Lasts for one sample.
struct python_objects {
    const struct python *python;
    const struct target_memory *memory;
    uintptr_t pages[64]; // Each holds a live object, so it can be read without asking again.
};

void python_objects_start(struct python_objects *objects, const struct python *python,
                          const struct target_memory *memory);
bool python_is_live(struct python_objects *objects, uintptr_t object, enum python_type type);

// Whether the aligned word is readable and has this value. Never faults.
bool python_word_is(const struct target_memory *memory, uintptr_t address, uint64_t value);

// For memory that is known to be there. Each reads it exactly once.
static inline uintptr_t python_word(const struct target_memory *memory, uintptr_t address) {
    return TARGET_LOAD(memory, uintptr_t, address);
}

static inline int32_t python_int(const struct target_memory *memory, uintptr_t address) {
    return TARGET_LOAD(memory, int32_t, address);
}

#endif
