// See arch/thread_pointer.h.
#ifndef TICKPROF_ARCH_X86_64_THREAD_POINTER_H
#define TICKPROF_ARCH_X86_64_THREAD_POINTER_H

#include "common/bare/sys.h"

#include <asm/prctl.h>
#include <sys/auxv.h>

enum { THREAD_POINTER_POINTS_AT_ITSELF = true };

static inline bool thread_pointer_is_directly_readable(void) {
    enum { HAS_FSGSBASE = 1 << 1 };
    return getauxval(AT_HWCAP2) & HAS_FSGSBASE;
}

// Not through the segment, whose base may be anything. Only a filter makes it take that risk.
static inline uintptr_t thread_pointer_read(bool is_directly_readable) {
    uintptr_t base = 0;
    if (is_directly_readable)
        __asm__ volatile("rdfsbase %0" : "=r"(base));
    else if (SYS(arch_prctl, ARCH_GET_FS, &base) != 0)
        __asm__ volatile("mov %%fs:0, %0" : "=r"(base));
    return base;
}

static inline uintptr_t thread_pointer_descriptor(void) { return (uintptr_t)__builtin_thread_pointer(); }

#endif
