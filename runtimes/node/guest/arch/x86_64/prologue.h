// See ../prologue.h.
#ifndef TICKPROF_RUNTIMES_NODE_GUEST_ARCH_X86_64_PROLOGUE_H
#define TICKPROF_RUNTIMES_NODE_GUEST_ARCH_X86_64_PROLOGUE_H

#include "runtimes/node/wire.h"

#include <stdbool.h>
#include <stddef.h>

enum { PROLOGUE_REACH = 4, PROLOGUE_LATEST = 96 };

// push %rbp; mov %rsp,%rbp
static inline bool prologue_enters(const uint8_t *code) {
    return code[0] == 0x55 && code[1] == 0x48 && code[2] == 0x89 && code[3] == 0xe5;
}

// mov %rbp,%rsp; pop %rbp
static inline bool prologue_leaves(const uint8_t *code) {
    return code[0] == 0x48 && code[1] == 0x8b && code[2] == 0xe5 && code[3] == 0x5d;
}

// Baseline code passes its frame's size and its bytecode to a builtin, which makes the frame:
// mov $size,%ebx or xor %ebx,%ebx; movabs $bytecode,%r12; call. Zero for other code.
static inline uint8_t prologue_call_offset(const uint8_t *code, size_t size) {
    enum { MOVE_SIZE = 5, CLEAR_SIZE = 2, WIDE_MOVE_SIZE = 10 };
    if (size <= MOVE_SIZE + WIDE_MOVE_SIZE) return 0;
    uint8_t next = code[0] == 0xbb ? MOVE_SIZE : code[0] == 0x33 && code[1] == 0xdb ? CLEAR_SIZE : 0;
    return next && code[next] == 0x49 && code[next + 1] == 0xbc ? next + WIDE_MOVE_SIZE : 0;
}

static inline uint8_t prologue_offset(const uint8_t *code, size_t size) {
    uint8_t call = prologue_call_offset(code, size);
    if (call) return call;
    for (size_t offset = 0; offset + PROLOGUE_REACH <= size && offset <= PROLOGUE_LATEST; offset++)
        if (prologue_enters(code + offset)) return (uint8_t)offset;
    return WIRE_NODE_NO_PROLOGUE;
}

static inline enum wire_node_leaf prologue_state(const uint8_t *bytes) {
    const uint8_t *next = bytes + PROLOGUE_REACH;
    bool returns = next[0] == 0xc3 || next[0] == 0xc2;
    if (returns || prologue_leaves(bytes) || prologue_enters(next)) return WIRE_NODE_LEAF_FRAMELESS;
    if (prologue_enters(next - 1)) return WIRE_NODE_LEAF_HAS_PUSHED;
    bool jumps = next[0] == 0xe9 || (next[0] == 0xff && next[1] == 0x25);
    return jumps ? WIRE_NODE_LEAF_JUMPS : WIRE_NODE_LEAF_OTHER;
}

#endif
