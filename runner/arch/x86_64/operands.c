#include "arch/x86_64/operands.h"

#include "arch/x86_64/register_names.h"

#include <string.h>

#define OPERANDS_EACH(operand, decoded)                                                                      \
    for (const ZydisDecodedOperand *(operand) = (decoded)->operands;                                         \
         (operand) < (decoded)->operands + (decoded)->instruction.operand_count; (operand)++)

const ZydisDecodedOperand *operands_memory(const struct decoded *decoded) {
    if (decoded->instruction.mnemonic == ZYDIS_MNEMONIC_NOP) return NULL;
    OPERANDS_EACH(operand, decoded)
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
        (operand->mem.type == ZYDIS_MEMOP_TYPE_MEM || operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB))
        return operand;
    return NULL;
}

static uint16_t registers_with(const struct decoded *decoded, ZydisOperandActions actions) {
    uint16_t registers = 0;
    OPERANDS_EACH(operand, decoded)
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->actions & actions)
        registers |= register_bit(operand->reg.value);
    return registers;
}

uint16_t operands_written(const struct decoded *decoded) {
    return registers_with(decoded, ZYDIS_OPERAND_ACTION_MASK_WRITE);
}

// A conditional move may leave the old value.
uint16_t operands_read(const struct decoded *decoded) {
    return registers_with(decoded, ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE);
}

uint16_t operands_of_address(const ZydisDecodedOperand *memory) {
    return register_bit(memory->mem.base) | register_bit(memory->mem.index);
}

static bool is_floating_point(const struct decoded *decoded) {
    for (const ZydisDecodedOperand *operand = decoded->operands; operand < decoded->operands + 2; operand++)
        if (operand->element_type >= ZYDIS_ELEMENT_TYPE_FLOAT16 &&
            operand->element_type <= ZYDIS_ELEMENT_TYPE_FLOAT80)
            return true;
    return false;
}

// Each of these has dozens of forms, which Zydis does not group.
enum arithmetic operands_arithmetic(const struct decoded *decoded) {
    const char *name = ZydisMnemonicGetString(decoded->instruction.mnemonic);
    if (strstr(name, "div") || strstr(name, "sqrt")) return ARITHMETIC_DIVISION;
    bool is_slow = strstr(name, "mul") || strstr(name, "madd") || strstr(name, "crc") ||
                   strstr(name, "aes") || strstr(name, "sha") || strstr(name, "cvt");
    bool combines = strstr(name, "add") || strstr(name, "sub") || strstr(name, "min") || strstr(name, "max");
    return is_slow || (combines && is_floating_point(decoded)) ? ARITHMETIC_SLOW : ARITHMETIC_QUICK;
}
