#include "code/unwind/arch/x86_64/decoder.h"

#include "arch/x86_64/decoded.h"
#include "arch/x86_64/registers.h"
#include "base/memory.h"
#include "base/vector.h"

enum { MAX_KEPT_INSTRUCTIONS = 1 << 17 };

struct decoder {
    struct code_reader *code;
    VECTOR(struct instruction) kept;
    struct map by_address; // An index into `kept`, plus one.
};

struct decoder *decoder_create(struct code_reader *code) {
    struct decoder *decoder = memory_zeroed(1, sizeof *decoder);
    decoder->code = code;
    return decoder;
}

void decoder_free(struct decoder *decoder) {
    VECTOR_FREE(&decoder->kept);
    map_free(&decoder->by_address);
    free(decoder);
}

// Of a word in memory that is addressed by one register and a displacement.
static uint8_t base_register(const ZydisDecodedOperand *operand) {
    bool is_simple = operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->size == 64 &&
                     operand->mem.index == ZYDIS_REGISTER_NONE && operand->mem.segment != ZYDIS_REGISTER_FS &&
                     operand->mem.segment != ZYDIS_REGISTER_GS;
    return is_simple ? register_number(operand->mem.base) : NO_REGISTER;
}

static struct instruction make(enum effect effect, uint8_t target, uint8_t source, int64_t number) {
    if (number != (int32_t)number) effect = EFFECT_UNKNOWN;
    return (struct instruction){(uint8_t)effect, .target = target, .source = source,
                                .number = (int32_t)number};
}

static struct instruction plain(enum effect effect) { return make(effect, NO_REGISTER, NO_REGISTER, 0); }

static struct instruction transfer(const struct decoded *decoded, enum effect direct, enum effect import,
                                   enum effect pointer) {
    const ZydisDecodedOperand *operand = decoded->operands;
    if (decoded_has_target(decoded)) return make(direct, NO_REGISTER, NO_REGISTER, operand->imm.value.s);
    bool is_import = operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.base == ZYDIS_REGISTER_RIP;
    return plain(is_import ? import : pointer);
}

static struct instruction other(const struct decoded *decoded) {
    struct instruction instruction = plain(EFFECT_OTHER);
    for (size_t index = 0; index < decoded->instruction.operand_count; index++)
        if (decoded->operands[index].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            instruction.clobbered |= register_bit(decoded_register(decoded, index));
    if (decoded->instruction.mnemonic == ZYDIS_MNEMONIC_SYSCALL) instruction.clobbered |= 1 << REGISTER_RAX;
    return instruction;
}

static struct instruction reduce(const struct decoded *decoded) {
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    const ZydisDecodedOperand *first = &decoded->operands[0], *second = &decoded->operands[1];
    uint8_t target = register_number(decoded_register(decoded, 0));
    uint8_t source = register_number(decoded_register(decoded, 1));
    bool is_narrow = instruction->operand_width == 16;
    if (instruction->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR) return plain(EFFECT_UNKNOWN);
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_NOP: return plain(EFFECT_PADDING);
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2: return plain(EFFECT_TRAP);
    case ZYDIS_MNEMONIC_ENTER: return plain(EFFECT_UNKNOWN);
    case ZYDIS_MNEMONIC_RET:
        return plain(instruction->operand_count_visible ? EFFECT_UNKNOWN : EFFECT_RETURN);
    case ZYDIS_MNEMONIC_LEAVE: return plain(EFFECT_LEAVE);
    case ZYDIS_MNEMONIC_PUSHFQ: return plain(EFFECT_PUSH);
    case ZYDIS_MNEMONIC_POPFQ: return plain(EFFECT_POP);
    case ZYDIS_MNEMONIC_PUSH: return make(is_narrow ? EFFECT_UNKNOWN : EFFECT_PUSH, NO_REGISTER, target, 0);
    case ZYDIS_MNEMONIC_POP: return make(is_narrow ? EFFECT_UNKNOWN : EFFECT_POP, target, NO_REGISTER, 0);
    case ZYDIS_MNEMONIC_JMP: return transfer(decoded, EFFECT_JUMP, EFFECT_JUMP_IMPORT, EFFECT_JUMP_POINTER);
    case ZYDIS_MNEMONIC_CALL: return transfer(decoded, EFFECT_CALL, EFFECT_CALL_IMPORT, EFFECT_CALL_POINTER);
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
        if (target == NO_REGISTER || second->type != ZYDIS_OPERAND_TYPE_IMMEDIATE) break;
        return make(EFFECT_SET, target, target,
                    instruction->mnemonic == ZYDIS_MNEMONIC_ADD ? second->imm.value.s : -second->imm.value.s);
    case ZYDIS_MNEMONIC_LEA:
        if (target == NO_REGISTER) break;
        return make(EFFECT_SET, target, base_register(second), second->mem.disp.value);
    case ZYDIS_MNEMONIC_MOV:
        if (base_register(first) != NO_REGISTER)
            return make(EFFECT_STORE, base_register(first), source, first->mem.disp.value);
        if (target == NO_REGISTER) break;
        if (base_register(second) == NO_REGISTER) return make(EFFECT_SET, target, source, 0);
        return make(EFFECT_LOAD, target, base_register(second), second->mem.disp.value);
    default: break;
    }
    if (decoded_has_target(decoded)) return make(EFFECT_BRANCH, NO_REGISTER, NO_REGISTER, first->imm.value.s);
    bool leaves = instruction->meta.category == ZYDIS_CATEGORY_RET ||
                  instruction->meta.category == ZYDIS_CATEGORY_SYSRET;
    return leaves ? plain(EFFECT_UNKNOWN) : other(decoded);
}

// Some linkers fill the gaps between functions with zeros. As code, the last of an odd number would swallow
// the next function's first instruction.
static uint8_t count_filler(const uint8_t *code, uint64_t address) {
    uint8_t count = 0, room = FUNCTION_ALIGNMENT - address % FUNCTION_ALIGNMENT;
    while (count < room && code[count] == 0) count++;
    return count == room || count > 1 ? count : 0;
}

static struct instruction decode(struct decoder *decoder, uint64_t address) {
    const uint8_t *code = code_reader_get(decoder->code, address);
    uint8_t filler = code ? count_filler(code, address) : 0;
    if (filler) return (struct instruction){EFFECT_TRAP, .size = filler};
    struct decoded decoded;
    if (!code || !decoded_read(&decoded, code, CODE_READER_MAX_BYTES))
        return (struct instruction){EFFECT_UNKNOWN, .size = 1};
    struct instruction instruction = reduce(&decoded);
    instruction.size = decoded.instruction.length;
    return instruction;
}

struct instruction decoder_get(struct decoder *decoder, uint64_t address) {
    uint64_t known = map_get(&decoder->by_address, MAP_KEY(address, 0));
    if (known) return decoder->kept.items[known - 1];
    if (decoder->kept.count == MAX_KEPT_INSTRUCTIONS) {
        decoder->kept.count = 0;
        map_free(&decoder->by_address);
    }
    struct instruction instruction = decode(decoder, address);
    VECTOR_PUSH(&decoder->kept, instruction);
    map_put(&decoder->by_address, MAP_KEY(address, 0), decoder->kept.count);
    return instruction;
}
