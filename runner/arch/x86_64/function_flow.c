#include "arch/x86_64/function_flow.h"

#include "base/memory.h"

enum { MAX_PADDING = 64 }; // In instructions.

static int compare_targets(const void *left, const void *right) {
    return COMPARE(((const struct flow_jump *)left)->to, ((const struct flow_jump *)right)->to);
}

static bool is_jump(const struct decoded *decoded) {
    ZydisInstructionCategory category = decoded->instruction.meta.category;
    return category == ZYDIS_CATEGORY_COND_BR || category == ZYDIS_CATEGORY_UNCOND_BR;
}

struct function_flow *function_flow_create(const uint8_t *code, size_t size, uint64_t start) {
    struct function_flow *flow = memory_zeroed(1, sizeof *flow);
    *flow = (struct function_flow){.start = start, .code = memory_copy(code, size), .size = size};
    struct decoded decoded;
    for (size_t at = 0; at < size && decoded_read(&decoded, code + at, size - at);
         at += decoded.instruction.length) {
        if (is_jump(&decoded) && decoded_has_target(&decoded) && decoded_target(&decoded, at) < size)
            VECTOR_PUSH(&flow->jumps,
                        {(uint32_t)flow->offsets.count, (uint32_t)decoded_target(&decoded, at)});
        VECTOR_PUSH(&flow->offsets, (uint32_t)at);
    }

    // The targets are offsets until here.
    size_t kept = 0;
    VECTOR_EACH (jump, &flow->jumps)
        if (function_flow_find(flow, start + jump->to, &jump->to)) flow->jumps.items[kept++] = *jump;
    flow->jumps.count = kept;
    VECTOR_SORT(&flow->jumps, compare_targets);
    return flow;
}

void function_flow_free(struct function_flow *flow) {
    if (!flow) return;
    VECTOR_FREE(&flow->offsets);
    VECTOR_FREE(&flow->jumps);
    free(flow->code);
    free(flow);
}

bool function_flow_find(const struct function_flow *flow, uint64_t address, uint32_t *index) {
    uint64_t wanted = address - flow->start;
    *index = (uint32_t)VECTOR_COUNT_LEADING(offset, &flow->offsets, *offset < wanted);
    return *index < flow->offsets.count && flow->offsets.items[*index] == wanted;
}

uint64_t function_flow_decode(const struct function_flow *flow, uint32_t index, struct decoded *decoded) {
    uint32_t offset = flow->offsets.items[index];
    decoded_read(decoded, flow->code + offset, flow->size - offset);
    return flow->start + offset;
}

const struct flow_jump *function_flow_jumps_to(const struct function_flow *flow, uint32_t index,
                                               size_t *count) {
    size_t first = VECTOR_COUNT_LEADING(jump, &flow->jumps, jump->to < index);
    *count = VECTOR_COUNT_LEADING(jump, &flow->jumps, jump->to <= index) - first;
    return *count ? &flow->jumps.items[first] : NULL;
}

static bool is_target(const struct function_flow *flow, uint32_t index) {
    size_t count;
    return function_flow_jumps_to(flow, index, &count) != NULL;
}

// Padding behind a jump never runs.
bool function_flow_falls_into(const struct function_flow *flow, uint32_t index) {
    for (unsigned padding = 0; index > 0; index--, padding++) {
        struct decoded before;
        function_flow_decode(flow, index - 1, &before);
        ZydisMnemonic mnemonic = before.instruction.mnemonic;
        if (mnemonic == ZYDIS_MNEMONIC_NOP && !is_target(flow, index - 1) && index > 1 &&
            padding < MAX_PADDING)
            continue;
        return mnemonic != ZYDIS_MNEMONIC_JMP && mnemonic != ZYDIS_MNEMONIC_RET &&
               mnemonic != ZYDIS_MNEMONIC_UD2 && mnemonic != ZYDIS_MNEMONIC_INT3;
    }
    return false;
}

bool function_flow_is_straight(const struct function_flow *flow, uint32_t index) {
    return !is_target(flow, index) && function_flow_falls_into(flow, index);
}

const struct flow_jump *function_flow_loop(const struct function_flow *flow, uint32_t index) {
    const struct flow_jump *loop = NULL;
    VECTOR_EACH (jump, &flow->jumps)
        if (jump->to <= index && index <= jump->from &&
            (!loop || jump->from - jump->to < loop->from - loop->to))
            loop = jump;
    return loop;
}
