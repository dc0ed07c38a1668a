// A function may begin wherever the instruction before does not lead. It does begin there if it is called.
// Otherwise no branch may cross that place, and the code from there must not take down a frame.
#include "code/unwind/arch/derive.h"

#include "base/memory.h"
#include "code/unwind/arch/x86_64/frame_state.h"

enum {
    CONTEXT_BYTES = 8192, // Read on either side. A longer branch is taken to leave its function.
    MAX_FOLLOWED_INSTRUCTIONS = 256,
};

// What is known of one address.
struct place {
    bool follows_end, is_padded, is_called, is_jumped_to;
    int crossings; // The branches that cross just before it, less those that cross before the last address.
};

struct scan {
    struct decoder *decoder;
    uint64_t start, size;
    struct place *places; // One more than `size`.
};

static void note_target(struct scan *scan, uint64_t offset, struct instruction instruction) {
    uint64_t target = offset + instruction.size + (uint64_t)instruction.number;
    if (target >= scan->size) return;
    if (instruction.effect == EFFECT_CALL) scan->places[target].is_called = true;
    if (instruction.effect == EFFECT_JUMP) scan->places[target].is_jumped_to = true;
    if (instruction.effect != EFFECT_BRANCH || labs(instruction.number) > CONTEXT_BYTES) return;
    scan->places[(offset < target ? offset : target) + 1].crossings++;
    scan->places[(offset < target ? target : offset) + 1].crossings--;
}

// Decoding that begins inside an instruction soon falls into step.
static void sweep(struct scan *scan, bool begins_function) {
    bool has_ended = begins_function, is_padded = begins_function, follows_call = false;
    for (uint64_t offset = 0; offset < scan->size;) {
        struct instruction instruction = decoder_get(scan->decoder, scan->start + offset);
        enum effect effect = instruction.effect;
        if (effect == EFFECT_PADDING || effect == EFFECT_TRAP) {
            has_ended |= effect == EFFECT_TRAP || follows_call;
            is_padded = true;
        } else {
            struct place *place = &scan->places[offset];
            place->follows_end = has_ended;
            place->is_padded = is_padded;
            note_target(scan, offset, instruction);
            has_ended = effect == EFFECT_JUMP || effect == EFFECT_JUMP_IMPORT ||
                        effect == EFFECT_JUMP_POINTER || effect == EFFECT_RETURN;
            follows_call = effect == EFFECT_CALL || effect == EFFECT_CALL_IMPORT;
            is_padded = false;
        }
        offset += instruction.size;
    }
}

// Along one path, on which no branch is taken. That tells the `case` of a `switch` from a function.
static bool uses_earlier_frame(struct decoder *decoder, uint64_t address) {
    struct frame_state state = frame_state_at_origin();
    for (int count = 0; count < MAX_FOLLOWED_INSTRUCTIONS; count++) {
        struct instruction instruction = decoder_get(decoder, address);
        frame_state_execute(&state, instruction);
        struct value top = state.registers[REGISTER_RSP];
        if (top.kind == VALUE_SUM && (top.base != REGISTER_RSP || top.offset > 0)) return true;
        bool is_call = instruction.effect == EFFECT_CALL || instruction.effect == EFFECT_CALL_IMPORT;
        if (is_call && values_equal(top, value_of_register(REGISTER_RSP))) return true;
        address += instruction.size + (instruction.effect == EFFECT_JUMP ? (uint64_t)instruction.number : 0);
        if (instruction.effect == EFFECT_UNKNOWN || instruction.effect > EFFECT_JUMP) break;
    }
    return false;
}

static bool is_start(const struct scan *scan, uint64_t address, bool is_crossed) {
    const struct place *place = &scan->places[address - scan->start];
    if (place->is_called) return place->follows_end || place->is_padded;
    if (!place->follows_end || is_crossed) return false;
    bool looks_like_entry =
        address % FUNCTION_ALIGNMENT == 0 ||
        (!place->is_jumped_to && decoder_get(scan->decoder, address).effect == EFFECT_PUSH);
    return looks_like_entry && !uses_earlier_frame(scan->decoder, address);
}

void derive_function_starts(struct code_reader *code, struct frame_range stretch, struct frame_range part,
                            address_list *starts) {
    uint64_t start = part.start - stretch.start > CONTEXT_BYTES ? part.start - CONTEXT_BYTES : stretch.start;
    uint64_t end = stretch.end - part.end > CONTEXT_BYTES ? part.end + CONTEXT_BYTES : stretch.end;
    struct scan scan = {decoder_create(code), start, end - start,
                        memory_zeroed(end - start + 1, sizeof *scan.places)};
    sweep(&scan, start == stretch.start);
    int crossings = 0;
    for (uint64_t address = start; address < part.end; address++) {
        crossings += scan.places[address - start].crossings;
        if (address >= part.start && is_start(&scan, address, crossings != 0)) VECTOR_PUSH(starts, address);
    }
    free(scan.places);
    decoder_free(scan.decoder);
}
