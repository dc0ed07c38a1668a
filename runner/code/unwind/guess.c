#include "code/unwind/guess.h"

#include "code/unwind/landmarks.h"

enum {
    WORD = 8,
    CALL_ALIGNMENT = 16,        // Of the stack before a call.
    FRAME_MAX_BYTES = 8 << 20,  // A frame pointer farther away is taken for some other value.
    LOWEST_CODE_ADDRESS = 4096, // Nothing is mapped below.
    ADDRESS_BITS = 47,
};

static bool is_return_address(struct guesser *guesser, const struct machine *machine, uint64_t address) {
    const struct mapping *mapping =
        address_space_find(guesser->space, address - 1, machine->snapshot->time_ns);
    if (!mapping || !mapping->image || !image_contents(mapping->image)) return false;
    struct map_key key = MAP_KEY((uintptr_t)mapping->image, address - mapping->bias);
    if (!map_get(&guesser->follows_call, key))
        map_put(&guesser->follows_call, key, 1 + landmark_follows_call(mapping->image, key.second));
    return map_get(&guesser->follows_call, key) - 1;
}

static bool return_through(struct guesser *guesser, struct machine *machine, uint64_t slot) {
    uint64_t pc;
    if (!machine_peek(machine, slot, &pc) || !is_return_address(guesser, machine, pc)) return false;
    machine_set(machine, REGISTER_PC, pc, false);
    machine_set(machine, REGISTER_RSP, slot + WORD, false);
    return true;
}

static bool is_called_by_python(struct guesser *guesser, const struct machine *machine, uint64_t slot) {
    uint64_t pc;
    const struct mapping *mapping =
        machine_peek(machine, slot, &pc)
            ? address_space_find(guesser->space, pc - 1, machine->snapshot->time_ns)
            : NULL;
    if (!mapping || !mapping->image || !image_contents(mapping->image)) return false;
    struct map_key key = MAP_KEY((uintptr_t)mapping->image, 0);
    if (!map_get(&guesser->is_python, key))
        map_put(&guesser->is_python, key, 1 + landmark_is_python(image_contents(mapping->image)));
    return map_get(&guesser->is_python, key) - 1;
}

static bool follow_frame_pointer(struct machine *machine, uint64_t frame) {
    uint64_t pc, stack_pointer = machine->registers[REGISTER_RSP];
    if (frame % WORD || frame < stack_pointer || frame - stack_pointer > FRAME_MAX_BYTES) return false;
    if (!machine_read(machine, frame + WORD, &pc)) return false;
    if (pc < LOWEST_CODE_ADDRESS || pc >> ADDRESS_BITS) return false;
    machine_set(machine, REGISTER_PC, pc, false);
    machine_set(machine, REGISTER_RBP, frame, true);
    machine_set(machine, REGISTER_RSP, frame + WORD + WORD, false);
    return true;
}

bool guess_caller(struct guesser *guesser, struct machine *machine, enum rule_kind kind, bool exact) {
    uint64_t top = machine->registers[REGISTER_RSP], frame = 0, top_word;
    machine_get(machine, REGISTER_RBP, &frame);
    if (frame == top) return follow_frame_pointer(machine, frame);

    // Alignment tells which of the top two words can be a return address; the other may be a stale one.
    bool on_top = top % CALL_ALIGNMENT == WORD;
    uint64_t slot = on_top ? top : top + WORD;
    bool pushed_frame = machine_peek(machine, top, &top_word) && top_word == frame;
    if ((kind == RULE_STUB || (exact && (on_top || pushed_frame))) && return_through(guesser, machine, slot))
        return true;
    if (kind == RULE_STUB && on_top && return_through(guesser, machine, top + WORD + WORD)) return true;
    if (kind == RULE_NONE && !on_top && is_called_by_python(guesser, machine, slot) &&
        return_through(guesser, machine, slot))
        return true; // A trampoline of -X perf.
    // Go, and compilers that call their own leaf functions, do not keep the alignment.
    if (kind == RULE_GO && exact && return_through(guesser, machine, top)) return true;
    return follow_frame_pointer(machine, frame) || (exact && return_through(guesser, machine, top));
}
