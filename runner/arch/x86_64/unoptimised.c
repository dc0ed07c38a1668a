#include "arch/unoptimised.h"

#include "arch/x86_64/decoded.h"
#include "arch/x86_64/register_names.h"
#include "arch/x86_64/registers.h"
#include "base/memory.h"
#include "base/vector.h"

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

static register_set set_of(ZydisRegister name) {
    int vector =
        (int)ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name) - ZYDIS_REGISTER_ZMM0;
    return vector >= 0 && vector < VECTOR_ARGUMENTS ? XMM0 << vector : register_bit(name) & ~RSP;
}

static bool mnemonic_has(const struct decoded *decoded, const char *part) {
    return strstr(ZydisMnemonicGetString(decoded->instruction.mnemonic), part);
}

static struct step step_of(const struct decoded *decoded, uint64_t offset) {
    ZydisMnemonic mnemonic = decoded->instruction.mnemonic;
    struct step step = {.offset = offset, .always_jumps = mnemonic == ZYDIS_MNEMONIC_JMP};
    if (mnemonic == ZYDIS_MNEMONIC_NOP) return step;
    for (size_t index = 0; index < decoded->instruction.operand_count; index++) {
        const ZydisDecodedOperand *operand = &decoded->operands[index];
        register_set set = set_of(decoded_register(decoded, index));
        if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) step.reads |= set;
        if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) step.writes |= set;
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
            step.reads |= set_of(operand->mem.base) | set_of(operand->mem.index);
    }
    bool clears = mnemonic_has(decoded, "xor") && decoded_register(decoded, 0) &&
                  decoded_register(decoded, 0) == decoded_register(decoded, 1);
    if (clears || mnemonic == ZYDIS_MNEMONIC_PUSH) step.reads = 0;
    if (mnemonic == ZYDIS_MNEMONIC_CALL) step.writes = RAX | RDX | XMM0 | XMM1;

    // A conversion keeps the upper part of some register, whichever the compiler liked.
    if (mnemonic_has(decoded, "cvt")) step.reads &= XMM0 - 1;
    return step;
}

static void count_frame_accesses(struct function *function, const struct decoded *decoded) {
    for (size_t index = 0; index < decoded->instruction.operand_count_visible; index++) {
        const ZydisDecodedOperand *operand = &decoded->operands[index];
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY) continue;
        bool is_local = function->frame_pointer
                            ? operand->mem.base == ZYDIS_REGISTER_RBP && operand->mem.disp.value < 0
                            : operand->mem.base == ZYDIS_REGISTER_RSP;
        if (!is_local) continue;
        function->frame_accesses++;
        function->frame_loads += index > 0 && decoded->instruction.mnemonic != ZYDIS_MNEMONIC_LEA;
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

// False at a sign of optimisation.
static bool take_instruction(struct function *function, const struct decoded *decoded, uint64_t offset) {
    ZydisMnemonic mnemonic = decoded->instruction.mnemonic;
    if (mnemonic == ZYDIS_MNEMONIC_MOV && decoded_register(decoded, 0) == ZYDIS_REGISTER_RBP &&
        decoded_register(decoded, 1) == ZYDIS_REGISTER_RSP)
        function->frame_pointer = RBP;
    struct step step = step_of(decoded, offset);
    size_t accesses_before = function->frame_accesses;
    count_frame_accesses(function, decoded);
    bool is_copy = mnemonic_has(decoded, "mov") && decoded_register(decoded, 1) &&
                   (decoded_register(decoded, 0) || function->frame_accesses > accesses_before);
    if (!is_copy && step.reads & ~function->written) return false;

    // Arguments are on the stack before the first branch or call.
    bool is_call = mnemonic == ZYDIS_MNEMONIC_CALL;
    bool is_branch = is_call || step.always_jumps || decoded_has_target(decoded);
    if (!function->frame_accesses && !function->frame_pointer && is_branch) return false;
    function->written |= step.writes;
    VECTOR_PUSH(&function->steps, step);

    if (is_call || !decoded_has_target(decoded)) return true;
    uint64_t target = decoded_target(decoded, offset);
    return target > offset || !is_optimised_loop(function, target);
}

bool unoptimised_matches(const uint8_t *code, size_t size) {
    struct function function = {0};
    struct decoded decoded;
    size_t offset = 0;
    while (offset < size && decoded_read(&decoded, code + offset, size - offset) &&
           take_instruction(&function, &decoded, offset))
        offset += decoded.instruction.length;
    bool matches = offset == size && function.frame_loads &&
                   (double)function.frame_accesses >= MIN_FRAME_SHARE * (double)function.steps.count;
    VECTOR_FREE(&function.steps);
    return matches;
}
