// The registers of one frame, and the copied stack, as the unwinder moves outward.
#ifndef TICKPROF_CODE_UNWIND_MACHINE_H
#define TICKPROF_CODE_UNWIND_MACHINE_H

#include "code/unwind/unwind.h"

#include <string.h>

enum { READ_AHEAD = 2048 };

struct machine {
    const struct snapshot *snapshot;
    uint64_t registers[ARCH_REGISTER_COUNT];
    // A bit for each register whose entry is the address where it was saved. Few are ever needed, and one
    // that was not copied must not stop the walk. Never set for the stack pointer or the pc between steps.
    uint32_t saved;
    bool missed; // A read failed, first at `missed_address`.
    uint64_t missed_address;
};

static inline bool machine_peek(const struct machine *machine, uint64_t address, uint64_t *word) {
    for (size_t i = 0; i < machine->snapshot->window_count; i++) {
        const struct stack_window *window = &machine->snapshot->windows[i];
        uint64_t offset = address - window->address;
        if (offset >= window->size || window->size - offset < sizeof *word) continue;
        // Each read depends on the one before, so a deep stack would otherwise wait for memory at every
        // frame.
        if (window->size - offset > READ_AHEAD) __builtin_prefetch(window->bytes + offset + READ_AHEAD);
        memcpy(word, window->bytes + offset, sizeof *word);
        return true;
    }
    return false;
}

// Like machine_peek, for a word that the walk cannot do without.
static inline bool machine_read(struct machine *machine, uint64_t address, uint64_t *word) {
    if (machine_peek(machine, address, word)) return true;
    if (!machine->missed) machine->missed_address = address;
    machine->missed = true;
    return false;
}

static inline bool machine_get(struct machine *machine, uint64_t number, uint64_t *value) {
    if (number >= ARCH_REGISTER_COUNT) return false;
    if (machine->saved >> number & 1) return machine_read(machine, machine->registers[number], value);
    *value = machine->registers[number];
    return true;
}

static inline void machine_set(struct machine *machine, unsigned number, uint64_t value, bool is_address) {
    machine->registers[number] = value;
    machine->saved = (machine->saved & ~(1U << number)) | (unsigned)is_address << number;
}

#endif
