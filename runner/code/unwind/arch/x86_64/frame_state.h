// The registers and the stack at some instruction, in terms of what they held at an earlier one: the origin.
#ifndef TICKPROF_CODE_UNWIND_ARCH_X86_64_FRAME_STATE_H
#define TICKPROF_CODE_UNWIND_ARCH_X86_64_FRAME_STATE_H

#include "arch/x86_64/registers.h"
#include "code/unwind/arch/x86_64/decoder.h"

enum {
    WORD = 8,
    MAX_SLOTS = 16,
    CALLEE_SAVED = 1 << REGISTER_RBX | 1 << REGISTER_RBP | 0xf << REGISTER_R12,
};

// Bases that are no register. A function that aligns its stack has the first, and gets its stack pointer back
// from a register or from the stack.
enum {
    BASE_ALIGNED_TOP = GENERAL_REGISTERS, // The stack pointer, when it last moved by an unknown amount.
    BASE_SAVED_TOP,                       // The word at `saved_top_address`.
};

enum value_kind {
    VALUE_UNKNOWN,
    VALUE_SUM,    // The register `base` at the origin, plus `offset`.
    VALUE_LOADED, // The word that was at such a sum, at the origin.
};

struct value {
    uint8_t kind, base;
    int32_t offset;
};

// A word of the stack that has been written since the origin.
struct slot {
    struct value address, value;
};

struct frame_state {
    struct value registers[GENERAL_REGISTERS];
    struct value saved_top_address;
    uint64_t unslotted; // A bit, by a hash of its offset, for each word that was given a sum but no slot.
    // Whether a call keeps all registers, as the subroutines of assembly keep most. That is harmless for
    // finding an exit, since code relies only on what is kept.
    bool are_calls_gentle;
    size_t slot_count;
    struct slot slots[MAX_SLOTS];
};

static inline struct value value_of_register(unsigned number) {
    return (struct value){VALUE_SUM, (uint8_t)number, 0};
}

static inline bool values_equal(struct value left, struct value right) {
    return left.kind == right.kind && left.base == right.base && left.offset == right.offset;
}

// Whether both are sums with one base, so that their offsets can be compared.
static inline bool values_related(struct value left, struct value right) {
    return left.kind == VALUE_SUM && right.kind == VALUE_SUM && left.base == right.base;
}

struct frame_state frame_state_at_origin(void);
struct value frame_state_load(const struct frame_state *state, struct value address);

// A call counts as one that has returned.
void frame_state_execute(struct frame_state *state, struct instruction instruction);

// Forgets all that `other` does not agree with. Returns whether that includes rsp or rbp. Nothing else is
// worth following a path again for: where registers are saved does not depend on the path.
bool frame_state_merge(struct frame_state *state, const struct frame_state *other);

#endif
