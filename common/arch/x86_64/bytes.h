// See common/arch/bytes.h.
#ifndef TICKPROF_COMMON_ARCH_X86_64_BYTES_H
#define TICKPROF_COMMON_ARCH_X86_64_BYTES_H

#include <stddef.h>

static inline void *arch_copy(void *to, const void *from, size_t size) {
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
    return to;
}

static inline void arch_fill(void *to, int value, size_t size) {
    __asm__ volatile("rep stosb" : "+D"(to), "+c"(size) : "a"(value) : "memory");
}

#endif
