// See ../prologue.h.
#ifndef TICKPROF_RUNTIMES_NODE_GUEST_ARCH_X86_64_PROLOGUE_H
#define TICKPROF_RUNTIMES_NODE_GUEST_ARCH_X86_64_PROLOGUE_H

#include <stdbool.h>
#include <stdint.h>

static inline bool prologue_opens_frame(const uint8_t *code) {
    return *code == 0x55; // push %rbp
}

#endif
