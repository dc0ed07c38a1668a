#include "arch/unoptimised.h"

#include "arch/instructions.h"
#include "arch/x86_64/register_names.h"
#include "arch/x86_64/registers.h"
#include "base/memory.h"
#include "base/vector.h"

#include <capstone/capstone.h>
#include <string.h>

#define MIN_FRAME_SHARE 0.15

// A bit for each general register but the stack pointer, and for each vector register that takes an argument.
typedef uint32_t register_set;
enum { RAX = 1 << REGISTER_RAX, RDX = 1 << REGISTER_RDX, RBP = 1 << REGISTER_RBP, RSP = 1 << REGISTER_RSP };
enum { XMM0 = 1 << GENERAL_REGISTERS, XMM1 = XMM0 << 1, VECTOR_ARGUMENTS = 8 };

struct step {
    uint64_t offset;
    register_set reads, writes;
    bool always_jumps;
};

struct function {
    VECTOR(struct step) steps;
    register_set written, frame_pointer; // The second is RBP or empty.
    size_t frame_accesses, frame_loads;
};

static register_set set_of(const uint16_t *registers, size_t count) {
    register_set set = 0;
    for (size_t index = 0; index < count; index++) {
        int xmm = registers[index] - X86_REG_XMM0, ymm = registers[index] - X86_REG_YMM0;
        if (xmm >= 0 && xmm < VECTOR_ARGUMENTS) set |= XMM0 << xmm;
        if (ymm >= 0 && ymm < VECTOR_ARGUMENTS) set |= XMM0 << ymm;
        set |= register_bit(registers[index]) & ~RSP;
    }
    return set;
}

static bool is_register(const cs_x86 *detail, int operand, x86_reg name) {
    return operand < detail->op_count && detail->operands[operand].type == X86_OP_REG &&
           detail->operands[operand].reg == name;
}

static struct step step_of(csh capstone, const cs_insn *instruction) {
    const cs_x86 *detail = &instruction->detail->x86;
    struct step step = {.offset = instruction->address, .always_jumps = instruction->id == X86_INS_JMP};
    cs_regs reads, writes;
    uint8_t read_count, write_count;
    if (instruction->id == X86_INS_NOP ||
        cs_regs_access(capstone, instruction, reads, &read_count, writes, &write_count) != CS_ERR_OK)
        return step;
    bool clears = strstr(instruction->mnemonic, "xor") && detail->operands[0].type == X86_OP_REG &&
                  is_register(detail, 1, detail->operands[0].reg);
    step.reads = clears || instruction->id == X86_INS_PUSH ? 0 : set_of(reads, read_count);
    step.writes = instruction->id == X86_INS_CALL ? RAX | RDX | XMM0 | XMM1 : set_of(writes, write_count);

    // A conversion keeps the upper part of some register, whichever the compiler liked.
    if (strstr(instruction->mnemonic, "cvt")) step.reads &= XMM0 - 1;
    return step;
}

static void count_frame_accesses(struct function *function, const cs_insn *instruction) {
    const cs_x86 *detail = &instruction->detail->x86;
    for (int index = 0; index < detail->op_count; index++) {
        const cs_x86_op *operand = &detail->operands[index];
        x86_reg base = operand->type == X86_OP_MEM ? operand->mem.base : X86_REG_INVALID;
        bool is_local =
            function->frame_pointer ? base == X86_REG_RBP && operand->mem.disp < 0 : base == X86_REG_RSP;
        if (!is_local) continue;
        function->frame_accesses++;
        function->frame_loads += index > 0 && instruction->id != X86_INS_LEA;
    }
}

// Of the steps from `head` to the last one. A loop whose variables are all volatile carries no register
// either, but its test has been copied ahead of it, so that it is entered from above and tested at the
// bottom.
static bool is_optimised_loop(const struct function *function, uint64_t head) {
    size_t index = function->steps.count;
    while (index > 0 && function->steps.items[index - 1].offset >= head) index--;
    const struct step *last = &function->steps.items[function->steps.count - 1];
    if (!last->always_jumps && index > 0 && !function->steps.items[index - 1].always_jumps) return true;
    for (register_set written = function->frame_pointer; index < function->steps.count; index++) {
        if (function->steps.items[index].reads & ~written) return true;
        written |= function->steps.items[index].writes;
    }
    return false;
}

static bool is_branch(csh capstone, const cs_insn *instruction) {
    return cs_insn_group(capstone, instruction, CS_GRP_JUMP) ||
           cs_insn_group(capstone, instruction, CS_GRP_CALL);
}

// False at a sign of optimisation.
static bool take_instruction(struct function *function, csh capstone, const cs_insn *instruction) {
    const cs_x86 *detail = &instruction->detail->x86;
    if (instruction->id == X86_INS_MOV && is_register(detail, 0, X86_REG_RBP) &&
        is_register(detail, 1, X86_REG_RSP))
        function->frame_pointer = RBP;
    struct step step = step_of(capstone, instruction);
    size_t accesses_before = function->frame_accesses;
    count_frame_accesses(function, instruction);
    bool is_copy = strstr(instruction->mnemonic, "mov") && detail->operands[1].type == X86_OP_REG &&
                   (detail->operands[0].type == X86_OP_REG || function->frame_accesses > accesses_before);
    if (!is_copy && step.reads & ~function->written) return false;

    // Arguments are on the stack before the first branch or call.
    if (!function->frame_accesses && !function->frame_pointer && is_branch(capstone, instruction))
        return false;
    function->written |= step.writes;
    VECTOR_PUSH(&function->steps, step);

    if (!cs_insn_group(capstone, instruction, CS_GRP_JUMP) || detail->operands[0].type != X86_OP_IMM)
        return true;
    uint64_t target = (uint64_t)detail->operands[0].imm;
    return target > step.offset || !is_optimised_loop(function, target);
}

bool unoptimised_matches(const uint8_t *code, size_t size) {
    csh capstone;
    if (cs_open(ARCH_CAPSTONE_CPU, ARCH_CAPSTONE_MODE, &capstone) != CS_ERR_OK) return false;
    cs_option(capstone, CS_OPT_DETAIL, CS_OPT_ON);
    cs_insn *instruction = cs_malloc(capstone);
    if (!instruction) abort();
    struct function function = {0};
    bool matches = true;
    for (uint64_t offset = 0; matches && size;)
        matches = cs_disasm_iter(capstone, &code, &size, &offset, instruction) &&
                  take_instruction(&function, capstone, instruction);
    matches = matches && function.frame_loads &&
              (double)function.frame_accesses >= MIN_FRAME_SHARE * (double)function.steps.count;
    VECTOR_FREE(&function.steps);
    cs_free(instruction, 1);
    cs_close(&capstone);
    return matches;
}
