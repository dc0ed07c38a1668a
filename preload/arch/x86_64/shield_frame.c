// The frame that shield_stub.S keeps on the stack.
#include "arch/shield_stub.h"
#include "common/arch/cpu.h"

_Static_assert(SHIELD_BLOCKS == 1, "the stub tests it");

extern __attribute__((visibility("hidden"))) const char shield_stub_unblocked[];

struct shield_frame {
    long result, raised;
    const struct thunk *record;
};

void shield_stub_correct_registers(uint64_t *registers) {
    if (registers[ARCH_REGISTER_PC] != (uintptr_t)shield_stub_unblocked) return;
    const struct shield_frame *frame = (const struct shield_frame *)registers[ARCH_REGISTER_SP];
    registers[ARCH_REGISTER_PC] = (uintptr_t)frame->record->target;
    registers[ARCH_REGISTER_SP] += sizeof *frame;
}
