// See ../instructions.h.
#ifndef TICKPROF_RUNTIMES_JAVA_COMPANION_ARCH_X86_64_INSTRUCTIONS_H
#define TICKPROF_RUNTIMES_JAVA_COMPANION_ARCH_X86_64_INSTRUCTIONS_H

#include <stdbool.h>
#include <stdint.h>

enum { JAVA_PATTERN_SIZE = 8 };

// Offsets and sizes are below 64 KB.
static inline uint32_t java_small_operand(const volatile uint8_t *code) {
    return code[5] || code[6] ? 0 : code[3] | (uint32_t)code[4] << 8;
}

// mov n(%r15), %rsp
static inline uint32_t java_barrier_field(const volatile uint8_t *code) {
    return code[0] == 0x49 && code[1] == 0x8b && code[2] == 0xa7 ? java_small_operand(code) : 0;
}

// add $n, %rsp or sub $n, %rsp. An epilogue goes on with pop %rbp.
static inline bool java_moves_stack(const volatile uint8_t *code, uint32_t *dropped) {
    bool is_short = code[1] == 0x83, is_add = code[2] == 0xc4;
    if (code[0] != 0x48 || (!is_short && code[1] != 0x81) || (!is_add && code[2] != 0xec)) return false;
    bool is_epilogue = code[is_short ? 4 : 7] == 0x5d;
    *dropped = !is_add || is_epilogue ? 0 : is_short ? code[3] : java_small_operand(code);
    return true;
}

#endif
