#include "arch/interrupted.h"

#include "arch/x86_64/registers.h"

#include <string.h>
#include <ucontext.h>

enum { MAX_SIGNALS = 4, WORD_BYTES = 8 };

static const uint8_t places[ARCH_REGISTER_COUNT] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                                    REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                                    REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};

bool interrupted_find(const struct access_state *state, uint64_t pc, uint64_t *registers) {
    memcpy(registers, state->registers, ARCH_REGISTER_COUNT * sizeof *registers);
    for (unsigned depth = 0; depth < MAX_SIGNALS && registers[REGISTER_PC] != pc; depth++) {
        if (!state->read(state->context, registers[REGISTER_RSP], WORD_BYTES, &registers[REGISTER_PC]))
            return false;
        registers[REGISTER_RSP] += WORD_BYTES;
        if (registers[REGISTER_PC] == pc) break;
        uint64_t saved = registers[REGISTER_RSP] + offsetof(ucontext_t, uc_mcontext.gregs);
        for (size_t index = 0; index < ARCH_REGISTER_COUNT; index++)
            if (!state->read(state->context, saved + (uint64_t)places[index] * WORD_BYTES, WORD_BYTES,
                             &registers[index]))
                return false;
    }
    return registers[REGISTER_PC] == pc;
}
