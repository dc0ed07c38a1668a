#include "arch/assembly.h"

#include "arch/x86_64/decoded.h"

static bool is_segment_register(ZydisRegister name) {
    return ZydisRegisterGetClass(name) == ZYDIS_REGCLASS_SEGMENT;
}

static bool has_useless_prefix(const ZydisDecodedInstruction *instruction) {
    for (size_t index = 0; index < instruction->raw.prefix_count; index++) {
        // Linkers pad accesses to thread-local storage with these, and `rep ret` is for old predictors.
        uint8_t value = instruction->raw.prefixes[index].value;
        bool is_filler = value == 0x66 || value == 0x2e || value == 0xf3;
        if (instruction->raw.prefixes[index].type == ZYDIS_PREFIX_TYPE_IGNORED && !is_filler) return true;
    }
    return false;
}

static bool is_unlikely(const struct decoded *decoded) {
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
    case ZYDIS_MNEMONIC_HLT: return false;
    case ZYDIS_MNEMONIC_CALL:
    case ZYDIS_MNEMONIC_JMP: return instruction->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR;
    case ZYDIS_MNEMONIC_ADD:
        return instruction->opcode == 0 && instruction->raw.modrm.mod == 0 &&
               instruction->raw.modrm.reg == 0 && instruction->raw.modrm.rm == 0; // Zeros.
    case ZYDIS_MNEMONIC_RET:
        return instruction->operand_count_visible || instruction->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR;
    case ZYDIS_MNEMONIC_CLI:
    case ZYDIS_MNEMONIC_STI:
    case ZYDIS_MNEMONIC_ENTER:
    case ZYDIS_MNEMONIC_INT1:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_LOOPE:
    case ZYDIS_MNEMONIC_LOOPNE:
    case ZYDIS_MNEMONIC_XLAT: return true;
    default: break;
    }
    return instruction->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED ||
           instruction->meta.category == ZYDIS_CATEGORY_IO ||
           instruction->meta.category == ZYDIS_CATEGORY_IOSTRINGOP || has_useless_prefix(instruction) ||
           is_segment_register(decoded_register(decoded, 0)) ||
           is_segment_register(decoded_register(decoded, 1));
}

static uint64_t find_mentioned(const struct decoded *decoded, uint64_t address) {
    for (size_t index = 0; index < decoded->instruction.operand_count_visible; index++) {
        const ZydisDecodedOperand *operand = &decoded->operands[index];
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY) continue;
        uint64_t displacement = (uint64_t)operand->mem.disp.value;
        if (operand->mem.base == ZYDIS_REGISTER_RIP)
            return address + decoded->instruction.length + displacement;
    }
    return 0;
}

struct assembly_step assembly_step(const uint8_t *code, size_t size, uint64_t address) {
    struct decoded decoded;
    if (!decoded_read(&decoded, code, size)) return (struct assembly_step){0};
    struct assembly_step step = {.size = decoded.instruction.length,
                                 .has_target = decoded_has_target(&decoded),
                                 .is_unlikely = is_unlikely(&decoded),
                                 .mentioned = find_mentioned(&decoded, address)};
    if (step.has_target) step.target = decoded_target(&decoded, address);
    switch (decoded.instruction.mnemonic) {
    case ZYDIS_MNEMONIC_NOP: step.flow = FLOW_PADDING; break;
    case ZYDIS_MNEMONIC_CALL: step.flow = FLOW_CALL; break;
    case ZYDIS_MNEMONIC_JMP:
        step.flow = step.has_target || step.mentioned ? FLOW_END : FLOW_COMPUTED_JUMP;
        break;
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2: step.flow = FLOW_END; break;
    default: step.flow = decoded.instruction.meta.category == ZYDIS_CATEGORY_RET ? FLOW_END : FLOW_NEXT;
    }
    return step;
}
