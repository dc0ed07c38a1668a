// One instruction, as Zydis decodes it.
#ifndef TICKPROF_ARCH_X86_64_DECODED_H
#define TICKPROF_ARCH_X86_64_DECODED_H

#include <Zydis/Zydis.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct decoded {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT]; // Implicit ones come last. The rest are zeroed.
};

// False where the bytes begin with no instruction that Zydis knows.
bool decoded_read(struct decoded *decoded, const uint8_t *code, size_t size);

// ZYDIS_REGISTER_NONE for an operand of another type.
static inline ZydisRegister decoded_register(const struct decoded *decoded, size_t index) {
    const ZydisDecodedOperand *operand = &decoded->operands[index];
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? operand->reg.value : ZYDIS_REGISTER_NONE;
}

// Whether it is a jump, branch or call to a fixed address, which lies `operands[0].imm` beyond its end.
static inline bool decoded_has_target(const struct decoded *decoded) {
    return decoded->operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE && decoded->operands[0].imm.is_relative;
}

// Of an instruction at `address` that has one.
static inline uint64_t decoded_target(const struct decoded *decoded, uint64_t address) {
    return address + decoded->instruction.length + decoded->operands[0].imm.value.u;
}

#endif
