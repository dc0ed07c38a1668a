#include "code/unwind/arch/derive.h"

#include "code/unwind/arch/x86_64/decoder.h"

enum { MAX_FUNCTION_BYTES = 1024 };

// Not a call, since that may never return.
static bool goes_on(enum effect effect) { return effect != EFFECT_UNKNOWN && effect <= EFFECT_BRANCH; }

// The function goes on after a return or a jump only where one of its own branches leads to just there.
uint64_t derive_function_end(struct code_reader *code, uint64_t start) {
    struct decoder *decoder = decoder_create(code);
    bool is_reached[MAX_FUNCTION_BYTES] = {true};
    uint64_t size = 0;
    while (size < MAX_FUNCTION_BYTES && is_reached[size]) {
        struct instruction instruction = decoder_get(decoder, start + size);
        size += instruction.size;
        uint64_t target = size + (uint64_t)instruction.number;
        if (instruction.effect == EFFECT_BRANCH && target < MAX_FUNCTION_BYTES) is_reached[target] = true;
        if (goes_on(instruction.effect) && size < MAX_FUNCTION_BYTES) is_reached[size] = true;
    }
    decoder_free(decoder);
    return start + size;
}
