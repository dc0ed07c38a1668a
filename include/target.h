// How a runtime's sampler sees the thread that is being sampled. Code that reads only through this works in
// the thread's own signal handler, and equally in another process while the thread is stopped.
#ifndef TICKPROF_TARGET_H
#define TICKPROF_TARGET_H

#include "common/bare/range.h"

#include <stdbool.h>
#include <stddef.h>

enum target_result {
    TARGET_OK,
    TARGET_DIFFERS,    // Of a comparison.
    TARGET_UNREADABLE, // A bad address, or any other failure.
    TARGET_REFUSED,    // Of a copy: this process may not copy at all, as under some seccomp filters.
};

// The memory of a process. An address in it is a number, and never a pointer.
struct target_memory {
    // These two take any address, and never fault. Each costs a system call.
    enum target_result (*copy)(const struct target_memory *memory, void *to, uintptr_t from, size_t size);
    enum target_result (*compare)(const struct target_memory *memory, uintptr_t address, uint32_t value);

    // NULL for the caller's own memory. Otherwise it implements target_view, with zeros for what it cannot
    // read.
    const void *(*fetch)(const struct target_memory *memory, uintptr_t address, size_t size);
};

// For memory that the caller has shown to be there, and to stay for the rest of the sample. The result lasts
// as long, and is aligned like the address, up to 8 bytes.
static inline const void *target_view(const struct target_memory *memory, uintptr_t address, size_t size) {
    return __builtin_expect(!memory->fetch, 1) ? (const void *)address : memory->fetch(memory, address, size);
}

// One value of such memory. It is read exactly once, since another thread may be changing it.
#define TARGET_LOAD(memory, type, address)                                                                   \
    (*(const volatile __typeof__(type) *)target_view(memory, address, sizeof(type)))

struct target_thread {
    const struct target_memory *memory;
    const uint64_t *registers; // As common/arch/cpu.h numbers them.

    // From the stack pointer to the end of the stack that it is in; empty where that is unknown. It may have
    // holes.
    struct range stack;

    // The end of the thread's own stack, if all from the stack pointer to there may be viewed; else zero. It
    // costs a system call.
    uintptr_t (*readable_stack_end)(const struct target_thread *target);

    // The thread has called an allocator. Such samples are frequent, and seldom find a runtime in mid-step.
    bool is_allocating;
};

#endif
