// Intel syntax as LLVM spells it, in which listings have always been. Zydis's formatter has `jz` for `je`,
// all numbers in hex, and no operands for string instructions.
#include "arch/assembly.h"

#include "arch/x86_64/decoded.h"
#include "base/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MNEMONIC_COLUMNS = 7, PREFIX_CS = 0x2e };

static bool is_string_operation(const struct decoded *decoded) {
    ZydisInstructionCategory category = decoded->instruction.meta.category;
    return category == ZYDIS_CATEGORY_STRINGOP || category == ZYDIS_CATEGORY_IOSTRINGOP;
}

static void print_prefixes(FILE *out, const struct decoded *decoded) {
    static const struct {
        ZydisInstructionAttributes attribute;
        const char *text;
    } prefixes[] = {
        {ZYDIS_ATTRIB_HAS_XACQUIRE, "xacquire "}, {ZYDIS_ATTRIB_HAS_XRELEASE, "xrelease "},
        {ZYDIS_ATTRIB_HAS_LOCK, "lock "},         {ZYDIS_ATTRIB_HAS_REP, "rep "},
        {ZYDIS_ATTRIB_HAS_REPE, "repe "},         {ZYDIS_ATTRIB_HAS_REPNE, "repne "},
        {ZYDIS_ATTRIB_HAS_BND, "bnd "},           {ZYDIS_ATTRIB_HAS_NOTRACK, "notrack "},
    };
    for (size_t index = 0; index < COUNT_OF(prefixes); index++)
        if (decoded->instruction.attributes & prefixes[index].attribute) fputs(prefixes[index].text, out);
}

// False where the name is not the stem and a condition that has another spelling.
static bool print_conditional(FILE *out, const char *name, const char *stem) {
    static const char *const spellings[][2] = {{"z", "e"},   {"nz", "ne"}, {"nb", "ae"},
                                               {"nbe", "a"}, {"nl", "ge"}, {"nle", "g"}};
    if (strncmp(name, stem, strlen(stem)) != 0) return false;
    for (size_t index = 0; index < COUNT_OF(spellings); index++)
        if (strcmp(name + strlen(stem), spellings[index][0]) == 0)
            return fprintf(out, "%s%s", stem, spellings[index][1]);
    return false;
}

// The last operand of a vector comparison, as the part of the name that stands for it; or NULL.
static const char *find_predicate(const struct decoded *decoded) {
    static const char *const of_floats[] = {
        "eq",    "lt",     "le",     "unord",    "neq",    "nlt",    "nle",    "ord",
        "eq_uq", "nge",    "ngt",    "false",    "neq_oq", "ge",     "gt",     "true",
        "eq_os", "lt_oq",  "le_oq",  "unord_s",  "neq_us", "nlt_uq", "nle_uq", "ord_s",
        "eq_us", "nge_uq", "ngt_uq", "false_os", "neq_os", "ge_oq",  "gt_oq",  "true_us"};
    static const char *const of_integers[] = {"eq", "lt", "le", NULL, "neq", "nlt", "nle", NULL};
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    if (!instruction->raw.imm[0].size) return NULL;
    uint64_t number = instruction->raw.imm[0].value.u;
    bool is_legacy = instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY;
    const char *name = ZydisMnemonicGetString(instruction->mnemonic);
    if (instruction->opcode == 0xc2 && strstr(name, "cmp"))
        return number < (is_legacy ? 8 : COUNT_OF(of_floats)) ? of_floats[number] : NULL;
    bool is_of_integers = instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX && strstr(name, "vpcmp");
    return is_of_integers && number < COUNT_OF(of_integers) ? of_integers[number] : NULL;
}

static void print_mnemonic(FILE *out, const struct decoded *decoded) {
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    const char *name = ZydisMnemonicGetString(instruction->mnemonic), *predicate = find_predicate(decoded);
    if (predicate) {
        const char *type = strstr(name, "cmp") + strlen("cmp");
        fprintf(out, "%.*s%s%s", (int)(type - name), name, predicate, type);
    } else if (instruction->raw.imm[0].size == 64 || instruction->raw.disp.size == 64) {
        fputs("movabs", out);
    } else if (instruction->mnemonic == ZYDIS_MNEMONIC_FWAIT) {
        fputs("wait", out);
    } else if (instruction->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR) {
        fprintf(out, instruction->mnemonic == ZYDIS_MNEMONIC_RET ? "%sf" : "l%s", name);
    } else if (!print_conditional(out, name, "j") && !print_conditional(out, name, "set") &&
               !print_conditional(out, name, "cmov")) {
        fputs(name, out);
    }
}

static void print_register(FILE *out, ZydisRegister name) {
    if (ZydisRegisterGetClass(name) == ZYDIS_REGCLASS_X87)
        fprintf(out, "st(%d)", ZydisRegisterGetId(name));
    else
        fputs(ZydisRegisterGetString(name), out);
}

static bool has_prefix(const struct decoded *decoded, uint8_t value) {
    for (size_t index = 0; index < decoded->instruction.raw.prefix_count; index++)
        if (decoded->instruction.raw.prefixes[index].value == value) return true;
    return false;
}

static void print_number(FILE *out, uint64_t number) {
    fprintf(out, number > 9 ? "0x%" PRIx64 : "%" PRIu64, number);
}

// Masks and the bits of a narrow register are unsigned.
static void print_immediate(FILE *out, const struct decoded *decoded, const ZydisDecodedOperand *operand) {
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    unsigned width = instruction->operand_width;
    bool is_mask =
        instruction->meta.category == ZYDIS_CATEGORY_LOGICAL && instruction->mnemonic != ZYDIS_MNEMONIC_TEST;
    bool is_extended = operand->imm.is_signed && operand->size < width;
    uint64_t value = operand->imm.value.u;
    if (is_extended && !is_mask && operand->imm.value.s < 0) {
        fputc('-', out);
        value = -value;
    } else if (operand->imm.is_signed && width < 64) {
        value &= (UINT64_C(1) << width) - 1;
    }
    print_number(out, value);
}

static const char *size_name(unsigned bits) {
    switch (bits) {
    case 8: return "byte ptr ";
    case 16: return "word ptr ";
    case 32: return "dword ptr ";
    case 64: return "qword ptr ";
    case 80: return "xword ptr ";
    case 128: return "xmmword ptr ";
    case 256: return "ymmword ptr ";
    case 512: return "zmmword ptr ";
    default: return "";
    }
}

static void print_memory(FILE *out, const struct decoded *decoded, const ZydisDecodedOperand *operand) {
    const ZydisDecodedOperandMem *memory = &operand->mem;
    if (memory->type != ZYDIS_MEMOP_TYPE_AGEN) fputs(size_name(operand->size), out);
    if (memory->segment == ZYDIS_REGISTER_FS || memory->segment == ZYDIS_REGISTER_GS)
        fprintf(out, "%s:", ZydisRegisterGetString(memory->segment));
    else if (decoded->instruction.mnemonic == ZYDIS_MNEMONIC_NOP && has_prefix(decoded, PREFIX_CS))
        fputs("cs:", out);
    fputc('[', out);
    if (memory->base) fputs(ZydisRegisterGetString(memory->base), out);
    if (memory->index) fprintf(out, "%s%s", memory->base ? " + " : "", ZydisRegisterGetString(memory->index));
    if (memory->index && memory->scale > 1) fprintf(out, "*%u", memory->scale);
    uint64_t displacement = (uint64_t)memory->disp.value;
    if (!memory->base && !memory->index) {
        print_number(out, displacement);
    } else if (displacement) {
        fputs(memory->disp.value < 0 ? " - " : " + ", out);
        print_number(out, memory->disp.value < 0 ? -displacement : displacement);
    }
    fputc(']', out);
}

static void print_broadcast(FILE *out, const ZydisDecodedInstructionAvx *avx) {
    if (avx->broadcast.is_static || avx->broadcast.mode == ZYDIS_BROADCAST_MODE_INVALID) return;
    fprintf(out, "{1to%d}", 2 << (avx->broadcast.mode - ZYDIS_BROADCAST_MODE_1_TO_2));
}

static void print_mask(FILE *out, const ZydisDecodedInstruction *instruction) {
    if (instruction->avx.mask.reg == ZYDIS_REGISTER_K0) return;
    fprintf(out, " {%s}%s", ZydisRegisterGetString(instruction->avx.mask.reg),
            instruction->raw.evex.z ? " {z}" : "");
}

static void print_rounding(FILE *out, const ZydisDecodedInstructionAvx *avx) {
    static const char *const modes[] = {"", "rn-", "rd-", "ru-", "rz-"};
    if (avx->has_sae || avx->rounding.mode) fprintf(out, ", {%ssae}", modes[avx->rounding.mode]);
}

static size_t count_operands(const struct decoded *decoded) {
    size_t count = decoded->instruction.operand_count_visible;
    if (is_string_operation(decoded)) return 2;
    if (decoded->instruction.mnemonic == ZYDIS_MNEMONIC_NOP && count) return 1;
    return find_predicate(decoded) ? count - 1 : count;
}

// Puts the operands as they are written.
static void arrange_operands(struct decoded *decoded) {
    ZydisDecodedInstruction *instruction = &decoded->instruction;
    ZydisDecodedOperand *operands = decoded->operands, first = operands[0];
    if (instruction->mnemonic == ZYDIS_MNEMONIC_CLFLUSH ||
        instruction->mnemonic == ZYDIS_MNEMONIC_CLFLUSHOPT || instruction->mnemonic == ZYDIS_MNEMONIC_CLWB)
        operands[0].size = 8;
    if (instruction->mnemonic == ZYDIS_MNEMONIC_XCHG && first.encoding == ZYDIS_OPERAND_ENCODING_OPCODE) {
        operands[0] = operands[1];
        operands[1] = first;
    }

    // The top of the x87 stack goes without saying, unless the result is left elsewhere without a pop.
    if (instruction->meta.category != ZYDIS_CATEGORY_X87_ALU || instruction->operand_count_visible != 2 ||
        instruction->opcode == 0xdc)
        return;
    if (first.visibility != ZYDIS_OPERAND_VISIBILITY_EXPLICIT) operands[0] = operands[1];
    instruction->operand_count_visible = 1;
}

static void print_operands(FILE *out, const struct decoded *decoded, uint64_t address) {
    const ZydisDecodedInstructionAvx *avx = &decoded->instruction.avx;
    size_t count = count_operands(decoded);
    for (size_t index = 0; index < count; index++) {
        const ZydisDecodedOperand *operand = &decoded->operands[index];
        if (operand->encoding == ZYDIS_OPERAND_ENCODING_MASK) {
            print_mask(out, &decoded->instruction);
            continue;
        }
        if (index) fputs(", ", out);
        if (decoded_has_target(decoded)) {
            print_number(out, decoded_target(decoded, address));
        } else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
            print_immediate(out, decoded, operand);
        } else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
            print_memory(out, decoded, operand);
            print_broadcast(out, avx);
        } else {
            print_register(out, operand->reg.value);
            if (index + 1 == count || operand[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
                print_rounding(out, avx);
        }
    }
}

char *assembly_text(const uint8_t *code, size_t size, uint64_t address) {
    struct decoded decoded;
    if (!decoded_read(&decoded, code, size)) abort();
    arrange_operands(&decoded);
    struct memory_stream text;
    memory_stream_open(&text);
    print_prefixes(text.file, &decoded);
    print_mnemonic(text.file, &decoded);
    if (count_operands(&decoded)) {
        long padding = MNEMONIC_COLUMNS - ftell(text.file);
        fprintf(text.file, "%*s ", padding > 0 ? (int)padding : 0, "");
        print_operands(text.file, &decoded, address);
    }
    return memory_stream_close(&text);
}
