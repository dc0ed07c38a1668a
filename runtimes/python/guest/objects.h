// Tells a live Python object from a stale or arbitrary pointer, without touching the memory.
//
// A probe and then a read would race with another thread's munmap. Instead the kernel compares the object's
// type and reference count where they lie. An object that passes cannot go away during the sample: either
// this thread holds the GIL, or it gave that up with whole frames, which own all that they point at.
//
// A free-threaded build has no GIL, so another thread can free what a half-built frame points at. But for the
// sake of its own readers that take no lock, it keeps a page of objects mapped until each thread that was
// running Python code has passed a safe point. So such an object stays readable, though it may turn into
// another.
#ifndef TICKPROF_RUNTIMES_PYTHON_GUEST_OBJECTS_H
#define TICKPROF_RUNTIMES_PYTHON_GUEST_OBJECTS_H

#include "runtimes/python/guest/interpreter.h"

// Lasts for one sample.
struct python_objects {
    const struct python *python;
    const struct target_memory *memory;
    uintptr_t pages[64]; // Each holds a live object, so it can be read without asking again.
    bool trusts_members; // See python_is_live_member.
};

void python_objects_start(struct python_objects *objects, const struct python *python,
                          const struct target_memory *memory);
bool python_is_live(struct python_objects *objects, uintptr_t object, enum python_type type);

// The same for what a live code object holds. Only the stale pointer of a half-built frame can lead to one
// that is half made, and an allocator finds the frames whole, as tracemalloc needs them. So there, with a
// GIL, this makes no system call.
bool python_is_live_member(struct python_objects *objects, uintptr_t object, enum python_type type);

// Whether a live object's bytes up to `end` may be read, where that follows from a length that it holds.
bool python_reaches(struct python_objects *objects, uintptr_t object, enum python_type type, uintptr_t end);

// Whether the aligned word is readable and has this value. Never faults.
bool python_word_is(const struct target_memory *memory, uintptr_t address, uint64_t value);

// Zero where the kernel cannot or will not copy it.
static inline uintptr_t python_copy_word(const struct target_memory *memory, uintptr_t address) {
    uintptr_t word = 0;
    return memory->copy(memory, &word, address, sizeof word) == TARGET_OK ? word : 0;
}

// For memory that is known to be there. Each reads it exactly once.
static inline uintptr_t python_word(const struct target_memory *memory, uintptr_t address) {
    return TARGET_LOAD(memory, uintptr_t, address);
}

static inline int32_t python_int(const struct target_memory *memory, uintptr_t address) {
    return TARGET_LOAD(memory, int32_t, address);
}

// Where a string has its characters. The width is zero unless they lie in the object itself.
struct python_characters {
    uint16_t offset, width;
};

static inline struct python_characters python_characters_of(const struct python_layout *layout,
                                                            uint32_t state) {
    state >>= layout->string.width_shift;
    uint16_t width = state & 7;
    bool is_valid = state & PYTHON_STRING_COMPACT && (width == 1 || width == 2 || width == 4);
    return (struct python_characters){
        state & PYTHON_STRING_ASCII ? layout->string.ascii_data : layout->string.data, is_valid ? width : 0};
}

#endif
