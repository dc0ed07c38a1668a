// The inside of arch/access.h's function_flow. Instructions go by their indexes.
#ifndef TICKPROF_ARCH_X86_64_FUNCTION_FLOW_H
#define TICKPROF_ARCH_X86_64_FUNCTION_FLOW_H

#include "arch/access.h"
#include "arch/x86_64/decoded.h"
#include "base/vector.h"

struct flow_jump {
    uint32_t from, to;
};

struct function_flow {
    uint64_t start;
    uint8_t *code;
    size_t size;
    VECTOR(uint32_t) offsets;       // Of the instructions, as far as they can be decoded.
    VECTOR(struct flow_jump) jumps; // The direct ones within the function, in the order of their targets.
};

// False where no instruction starts there.
bool function_flow_find(const struct function_flow *flow, uint64_t address, uint32_t *index);

// Returns the instruction's address.
uint64_t function_flow_decode(const struct function_flow *flow, uint32_t index, struct decoded *decoded);

// The jumps to an instruction.
const struct flow_jump *function_flow_jumps_to(const struct function_flow *flow, uint32_t index,
                                               size_t *count);

// Whether the instruction before can run, and go on to this one.
bool function_flow_falls_into(const struct function_flow *flow, uint32_t index);

// Whether that is the only known way to it.
bool function_flow_is_straight(const struct function_flow *flow, uint32_t index);

// The shortest backward jump across an instruction, or NULL.
const struct flow_jump *function_flow_loop(const struct function_flow *flow, uint32_t index);

#endif
