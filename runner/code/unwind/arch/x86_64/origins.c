#include "code/unwind/arch/x86_64/origins.h"

enum { MAX_DISTANCE_BYTES = 16384 };

static bool is_call(enum effect effect) {
    return effect == EFFECT_CALL || effect == EFFECT_CALL_IMPORT || effect == EFFECT_CALL_POINTER;
}

static bool may_end_function(enum effect effect) {
    return is_call(effect) || effect == EFFECT_JUMP || effect == EFFECT_JUMP_IMPORT ||
           effect == EFFECT_JUMP_POINTER || effect == EFFECT_RETURN || effect == EFFECT_TRAP;
}

// Decoding that begins inside an instruction soon falls into step.
origin_list origins_list(struct decoder *decoder, const struct image *image, struct flow_target target) {
    origin_list origins = {0};
    uint64_t last = target.exact ? target.pc : target.pc - 1, address, end;
    if (!image_find_code(image, last, &address, &end)) return origins;
    bool may_begin = last - address <= MAX_DISTANCE_BYTES;
    if (!may_begin) address = last - MAX_DISTANCE_BYTES;
    for (uint64_t previous = address; address <= last;) {
        struct instruction instruction = decoder_get(decoder, address);
        if (instruction.effect != EFFECT_PADDING) {
            if (may_begin) VECTOR_PUSH(&origins, {address, previous});
            may_begin = may_end_function(instruction.effect);
            previous = address;
        }
        if (address == target.pc || address + instruction.size < address) break;
        address += instruction.size;
    }
    if (address != target.pc) VECTOR_FREE(&origins);
    return origins;
}

bool origin_is_returned_to(struct flow_context *context, struct origin origin) {
    struct instruction previous = decoder_get(context->decoder, origin.previous);
    return origin.previous != origin.address && is_call(previous.effect) &&
           flow_doubt_of_call(context, previous, origin.previous + previous.size) == DOUBT_NONE;
}
