#include "code/unwind/arch/guess.h"

#include "arch/x86_64/registers.h"

enum {
    WORD = 8,
    CALL_ALIGNMENT = 16,                   // Of the stack before a call.
    FRAME_MAX_BYTES = 8 << 20,             // A frame pointer farther away is taken for some other value.
    LOWEST_CODE_ADDRESS = ARCH_PAGE_BYTES, // Nothing is mapped below.
    ADDRESS_BITS = 47,
};

static bool return_through(struct guesser *guesser, struct machine *machine, uint64_t slot) {
    uint64_t pc;
    if (!machine_peek(machine, slot, &pc) || !guesser_is_return_address(guesser, pc)) return false;
    machine_set(machine, REGISTER_PC, pc, false);
    machine_set(machine, REGISTER_RSP, slot + WORD, false);
    return true;
}

static bool is_called_by_python(struct guesser *guesser, const struct machine *machine, uint64_t slot) {
    uint64_t pc;
    return machine_peek(machine, slot, &pc) && guesser_returns_to_python(guesser, pc);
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

static bool return_at_once(struct guesser *guesser, struct machine *machine, enum rule_kind kind, bool exact,
                           uint64_t frame) {
    // Alignment tells which of the top two words can be a return address; the other may be a stale one.
    uint64_t top = machine->registers[REGISTER_RSP], top_word;
    bool on_top = top % CALL_ALIGNMENT == WORD;
    uint64_t slot = on_top ? top : top + WORD;
    bool pushed_frame = machine_peek(machine, top, &top_word) && top_word == frame;
    if ((kind == RULE_STUB || (exact && (on_top || pushed_frame))) && return_through(guesser, machine, slot))
        return true;
    if (kind == RULE_STUB && on_top && return_through(guesser, machine, top + WORD + WORD)) return true;
    if (kind == RULE_GENERATED && !on_top && is_called_by_python(guesser, machine, slot) &&
        return_through(guesser, machine, slot))
        return true; // A trampoline of `python -X perf`, which has a frame of two words and no frame pointer.
    // Go, and compilers that call their own leaf functions, do not keep the alignment.
    return kind == RULE_GO && exact && return_through(guesser, machine, top);
}

// CPython's JIT keeps no frame pointer. Its frames are small, and lie on that of a stub which saves
// registers.
static bool leave_python_jit(struct guesser *guesser, struct machine *machine, uint64_t frame) {
    enum { MAX_BYTES = 256, GENERATED_STUB_BYTES = 6 * WORD, COMPILED_STUB_BYTES = 7 * WORD };
    uint64_t top = machine->registers[REGISTER_RSP], slot = frame - COMPILED_STUB_BYTES, word;

    // From 3.15 the stub is part of the interpreter, and the frame pointer is its.
    if (slot - top < MAX_BYTES && is_called_by_python(guesser, machine, frame + WORD) &&
        is_called_by_python(guesser, machine, slot) && machine_peek(machine, slot, &word) &&
        !guesser_follows_direct_call(guesser, word))
        return return_through(guesser, machine, slot);

    // In 3.14 it is generated too. Code that needs rbp pushes that first.
    if (frame - top < MAX_BYTES) return false; // It keeps a frame pointer, as V8 and HotSpot do.
    for (slot = top | WORD; slot < top + MAX_BYTES && machine_peek(machine, slot, &word);
         slot += CALL_ALIGNMENT) {
        const struct mapping *code = address_space_find(guesser->space, word - 1, guesser->time_ns);
        if (!code || code->image || !is_called_by_python(guesser, machine, slot + GENERATED_STUB_BYTES))
            continue;
        if (!return_through(guesser, machine, slot + GENERATED_STUB_BYTES)) return false;
        if (slot > top && frame - slot > FRAME_MAX_BYTES)
            machine_set(machine, REGISTER_RBP, slot - WORD, true);
        return true;
    }
    return false;
}

enum guess guess_caller(struct guesser *guesser, struct machine *machine, enum rule_kind kind, bool exact) {
    uint64_t top = machine->registers[REGISTER_RSP], frame = 0;
    machine_get(machine, REGISTER_RBP, &frame);
    if (frame != top && return_at_once(guesser, machine, kind, exact, frame)) return GUESS_BY_RETURN_ADDRESS;
    if (kind == RULE_GENERATED && leave_python_jit(guesser, machine, frame)) return GUESS_BY_RETURN_ADDRESS;
    if (follow_frame_pointer(machine, frame)) return GUESS_BY_FRAME_POINTER;
    return frame != top && exact && return_through(guesser, machine, top) ? GUESS_BY_RETURN_ADDRESS
                                                                          : GUESS_FAILED;
}

// The system call has returned zero, and left its return address in rcx.
bool guess_is_new_thread(const uint64_t *registers) {
    enum { REGISTER_RCX = 2, MAX_BYTES_SINCE_CALL = 16 };
    return registers[ARCH_REGISTER_RESULT] == 0 &&
           registers[ARCH_REGISTER_PC] - registers[REGISTER_RCX] < MAX_BYTES_SINCE_CALL;
}
