#include "code/unwind/arch/x86_64/decoder.h"

#include "arch/instructions.h"
#include "arch/x86_64/registers.h"
#include "base/memory.h"
#include "base/vector.h"

#include <capstone/capstone.h>

enum { MAX_KEPT_INSTRUCTIONS = 1 << 17 };

struct decoder {
    struct code_reader *code;
    csh capstone;
    cs_insn *scratch;
    VECTOR(struct instruction) kept;
    struct map by_address; // An index into `kept`, plus one.
};

struct decoder *decoder_create(struct code_reader *code) {
    struct decoder *decoder = memory_zeroed(1, sizeof *decoder);
    decoder->code = code;
    if (cs_open(ARCH_CAPSTONE_CPU, ARCH_CAPSTONE_MODE, &decoder->capstone) != CS_ERR_OK) abort();
    cs_option(decoder->capstone, CS_OPT_DETAIL, CS_OPT_ON);
    decoder->scratch = cs_malloc(decoder->capstone);
    if (!decoder->scratch) abort();
    return decoder;
}

void decoder_free(struct decoder *decoder) {
    cs_free(decoder->scratch, 1);
    cs_close(&decoder->capstone);
    VECTOR_FREE(&decoder->kept);
    map_free(&decoder->by_address);
    free(decoder);
}

static uint8_t whole_register(const cs_x86_op *operand) {
    return operand->type == X86_OP_REG ? register_number(operand->reg) : NO_REGISTER;
}

// Of a word in memory that is addressed by one register and a displacement.
static uint8_t base_register(const cs_x86_op *operand) {
    bool is_simple = operand->type == X86_OP_MEM && operand->size == sizeof(uint64_t) &&
                     operand->mem.index == X86_REG_INVALID && operand->mem.segment == X86_REG_INVALID;
    return is_simple ? register_number(operand->mem.base) : NO_REGISTER;
}

static struct instruction make(enum effect effect, uint8_t target, uint8_t source, int64_t number) {
    if (number != (int32_t)number) effect = EFFECT_UNKNOWN;
    return (struct instruction){(uint8_t)effect, .target = target, .source = source,
                                .number = (int32_t)number};
}

static struct instruction plain(enum effect effect) { return make(effect, NO_REGISTER, NO_REGISTER, 0); }

static struct instruction transfer(const cs_insn *decoded, enum effect direct, enum effect import,
                                   enum effect pointer) {
    const cs_x86_op *operand = decoded->detail->x86.operands;
    if (operand->type != X86_OP_IMM)
        return plain(operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RIP ? import : pointer);
    uint64_t distance = (uint64_t)operand->imm - decoded->address - decoded->size;
    return make(direct, NO_REGISTER, NO_REGISTER, (int64_t)distance);
}

// Capstone 4 misses some writes, so a first operand counts as written unless it is known not to be.
static struct instruction other(csh capstone, const cs_insn *decoded) {
    cs_regs reads, writes;
    uint8_t read_count, write_count;
    if (cs_regs_access(capstone, decoded, reads, &read_count, writes, &write_count) != CS_ERR_OK)
        return plain(EFFECT_UNKNOWN);
    struct instruction instruction = plain(EFFECT_OTHER);
    for (size_t i = 0; i < write_count; i++) instruction.clobbered |= register_bit(writes[i]);
    const cs_x86 *detail = &decoded->detail->x86;
    if (detail->op_count && detail->operands[0].type == X86_OP_REG)
        instruction.clobbered |= register_bit(detail->operands[0].reg);
    if (decoded->id == X86_INS_SYSCALL || decoded->id == X86_INS_CMPXCHG)
        instruction.clobbered |= 1 << REGISTER_RAX | 1 << REGISTER_RCX | 1 << REGISTER_R11;
    return instruction;
}

static struct instruction reduce(csh capstone, const cs_insn *decoded) {
    const cs_x86 *detail = &decoded->detail->x86;
    const cs_x86_op *first = &detail->operands[0], *second = &detail->operands[1];
    uint8_t target = whole_register(first), source = whole_register(second);
    bool is_narrow = detail->prefix[2] == X86_PREFIX_OPSIZE;
    switch (decoded->id) {
    case X86_INS_NOP: return plain(EFFECT_PADDING);
    case X86_INS_CMP:
    case X86_INS_TEST:
    case X86_INS_BT: return plain(EFFECT_OTHER);
    case X86_INS_HLT:
    case X86_INS_INT3:
    case X86_INS_UD2: return plain(EFFECT_TRAP);
    case X86_INS_ENTER:
    case X86_INS_LCALL:
    case X86_INS_LJMP: return plain(EFFECT_UNKNOWN);
    case X86_INS_RET: return plain(detail->op_count ? EFFECT_UNKNOWN : EFFECT_RETURN);
    case X86_INS_LEAVE: return plain(EFFECT_LEAVE);
    case X86_INS_PUSHFQ: return plain(EFFECT_PUSH);
    case X86_INS_POPFQ: return plain(EFFECT_POP);
    case X86_INS_PUSH: return make(is_narrow ? EFFECT_UNKNOWN : EFFECT_PUSH, NO_REGISTER, target, 0);
    case X86_INS_POP: return make(is_narrow ? EFFECT_UNKNOWN : EFFECT_POP, target, NO_REGISTER, 0);
    case X86_INS_JMP: return transfer(decoded, EFFECT_JUMP, EFFECT_JUMP_IMPORT, EFFECT_JUMP_POINTER);
    case X86_INS_CALL: return transfer(decoded, EFFECT_CALL, EFFECT_CALL_IMPORT, EFFECT_CALL_POINTER);
    case X86_INS_LOOP:
    case X86_INS_LOOPE:
    case X86_INS_LOOPNE: return transfer(decoded, EFFECT_BRANCH, EFFECT_UNKNOWN, EFFECT_UNKNOWN);
    case X86_INS_ADD:
    case X86_INS_SUB:
        if (target == NO_REGISTER || second->type != X86_OP_IMM) break;
        return make(EFFECT_SET, target, target, decoded->id == X86_INS_ADD ? second->imm : -second->imm);
    case X86_INS_LEA:
        if (target == NO_REGISTER) break;
        return make(EFFECT_SET, target, base_register(second), second->mem.disp);
    case X86_INS_MOV:
        if (base_register(first) != NO_REGISTER)
            return make(EFFECT_STORE, base_register(first), source, first->mem.disp);
        if (target == NO_REGISTER) break;
        if (base_register(second) == NO_REGISTER) return make(EFFECT_SET, target, source, 0);
        return make(EFFECT_LOAD, target, base_register(second), second->mem.disp);
    default: break;
    }
    if (cs_insn_group(capstone, decoded, CS_GRP_JUMP))
        return transfer(decoded, EFFECT_BRANCH, EFFECT_UNKNOWN, EFFECT_UNKNOWN);
    if (cs_insn_group(capstone, decoded, CS_GRP_RET) || cs_insn_group(capstone, decoded, CS_GRP_IRET))
        return plain(EFFECT_UNKNOWN);
    return other(capstone, decoded);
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
    size_t size = CODE_READER_MAX_BYTES;
    uint8_t filler = code ? count_filler(code, address) : 0;
    if (filler) return (struct instruction){EFFECT_TRAP, .size = filler};
    if (!code || !cs_disasm_iter(decoder->capstone, &code, &size, &address, decoder->scratch))
        return (struct instruction){EFFECT_UNKNOWN, .size = 1};
    struct instruction instruction = reduce(decoder->capstone, decoder->scratch);
    instruction.size = (uint8_t)decoder->scratch->size;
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
