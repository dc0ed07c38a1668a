#include "arch/x86_64/loop_traits.h"

#include "arch/x86_64/operands.h"
#include "arch/x86_64/register_names.h"
#include "arch/x86_64/registers.h"

enum {
    MAX_LOOP_INSTRUCTIONS = 256,
    SLOW_WORK = 3, // In quick instructions.
    WORK_PER_ACCESS = 2,
    WORK_PER_STORE = 5, // A store that misses the cache holds up later instructions, and never itself.
    MAX_STREAM_INSTRUCTIONS = 64,
    CALLERS_REGISTERS = 0x0f37, // rax, rdx, rcx, rsi, rdi and r8 to r11.
};

// Sets of registers, by where their values come from.
struct origins {
    uint16_t counted;   // From something that the loop adds to.
    uint16_t irregular; // From memory, or from other arithmetic.
    uint16_t chased;    // From the instruction's result, through moves and loads of pointers.
    struct cell {
        ZydisRegister base;
        uint64_t offset;
    } cursor; // Where such a value was last stored.
};

static bool keeps_stride(const struct decoded *decoded) {
    switch (decoded->instruction.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVZX:
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_CDQE:
    case ZYDIS_MNEMONIC_LEA:
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_DEC:
    case ZYDIS_MNEMONIC_SHL:
    case ZYDIS_MNEMONIC_AND: return !operands_memory(decoded);
    default: return false;
    }
}

static bool moves_pointer(const struct decoded *decoded) {
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    return instruction->operand_width == 64 &&
           (instruction->mnemonic == ZYDIS_MNEMONIC_MOV || instruction->mnemonic == ZYDIS_MNEMONIC_LEA ||
            instruction->mnemonic == ZYDIS_MNEMONIC_AND || instruction->meta.category == ZYDIS_CATEGORY_CMOV);
}

static void assign(uint16_t *set, uint16_t registers, bool are_in) {
    *set = are_in ? *set | registers : *set & (uint16_t)~registers;
}

static struct cell cell_of(const struct decoded *decoded, uint64_t address,
                           const ZydisDecodedOperand *memory) {
    uint64_t origin = memory->mem.base == ZYDIS_REGISTER_RIP ? address + decoded->instruction.length : 0;
    return (struct cell){memory->mem.base, origin + (uint64_t)memory->mem.disp.value};
}

static void follow(struct origins *origins, const struct decoded *decoded, uint64_t address) {
    bool is_call = decoded->instruction.mnemonic == ZYDIS_MNEMONIC_CALL;
    uint16_t written = is_call ? CALLERS_REGISTERS : operands_written(decoded) & ~(1U << REGISTER_RSP);
    const ZydisDecodedOperand *source = &decoded->operands[1];
    uint16_t read = operands_read(decoded), pointers = read;
    bool loads_cursor = false;
    if (decoded->operands->type == ZYDIS_OPERAND_TYPE_MEMORY && moves_pointer(decoded) &&
        read & origins->chased)
        origins->cursor = cell_of(decoded, address, decoded->operands);
    if (source->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        struct cell cell = cell_of(decoded, address, source);
        loads_cursor =
            cell.base && cell.base == origins->cursor.base && cell.offset == origins->cursor.offset;
        read |= operands_of_address(source);
        pointers |= register_bit(source->mem.base);
    }
    assign(&origins->counted, written, read & (written | origins->counted));
    assign(&origins->irregular, written, !keeps_stride(decoded) || read & origins->irregular);
    assign(&origins->chased, written, moves_pointer(decoded) && (loads_cursor || pointers & origins->chased));
}

static unsigned work_of(const struct decoded *decoded) {
    if (operands_arithmetic(decoded) != ARITHMETIC_QUICK) return SLOW_WORK;
    return !operands_memory(decoded) && !keeps_stride(decoded) && operands_written(decoded);
}

struct loop_traits loop_traits_find(const struct function_flow *flow, uint32_t index) {
    const struct flow_jump *loop = function_flow_loop(flow, index);
    uint32_t length = loop ? loop->from - loop->to + 1 : 0;
    if (!length || length > MAX_LOOP_INSTRUCTIONS) return (struct loop_traits){0};

    // Two turns, since a value can take one to reach the address.
    struct origins origins = {0};
    struct decoded decoded;
    unsigned work = 0, accesses = 0;
    for (uint32_t step = 0; step < 2 * length; step++) {
        uint64_t address =
            function_flow_decode(flow, loop->to + (index - loop->to + step) % length, &decoded);
        follow(&origins, &decoded, address);
        if (step % length == 0) origins.chased = moves_pointer(&decoded) ? operands_written(&decoded) : 0;
        work += work_of(&decoded);
        accesses += operands_memory(&decoded) != NULL;
    }
    function_flow_decode(flow, index, &decoded);
    const ZydisDecodedOperand *memory = operands_memory(&decoded);
    uint16_t used = operands_of_address(memory);
    return (struct loop_traits){.is_strided = used & origins.counted && !(used & origins.irregular) &&
                                              memory->mem.type != ZYDIS_MEMOP_TYPE_VSIB,
                                .is_chase = register_bit(memory->mem.base) & origins.chased,
                                .computes = work >= WORK_PER_ACCESS * accesses};
}

// Its operand in memory, unless that is one variable: a global or one in the frame.
static const ZydisDecodedOperand *data_operand(const struct decoded *decoded, bool has_frame_pointer) {
    const ZydisDecodedOperand *memory = operands_memory(decoded);
    if (!memory || memory->mem.segment == ZYDIS_REGISTER_GS) return NULL;
    uint16_t fixed = 1U << REGISTER_RSP | (has_frame_pointer ? 1U << REGISTER_RBP : 0);
    return operands_of_address(memory) & ~fixed ? memory : NULL;
}

static bool leaves_stream(const struct decoded *decoded) {
    ZydisInstructionCategory category = decoded->instruction.meta.category;
    return category == ZYDIS_CATEGORY_COND_BR || category == ZYDIS_CATEGORY_UNCOND_BR ||
           category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_RET ||
           category == ZYDIS_CATEGORY_SYSCALL || category == ZYDIS_CATEGORY_STRINGOP ||
           decoded->instruction.mnemonic == ZYDIS_MNEMONIC_PAUSE ||
           operands_arithmetic(decoded) == ARITHMETIC_DIVISION;
}

struct loop_stream loop_stream_find(const struct function_flow *flow, uint32_t index) {
    static const struct loop_stream none;
    struct loop_stream stream = {function_flow_loop(flow, index), .has_frame_pointer = true};
    uint32_t length = stream.loop ? stream.loop->from - stream.loop->to + 1 : 0;
    if (!length || length > MAX_STREAM_INSTRUCTIONS) return none;
    struct decoded decoded;
    for (uint32_t at = stream.loop->to; at < stream.loop->from; at++) {
        function_flow_decode(flow, at, &decoded);
        if (leaves_stream(&decoded)) return none;
        stream.has_frame_pointer &= !(operands_written(&decoded) & 1U << REGISTER_RBP);
    }
    unsigned work = 0, allowance = 0;
    for (uint32_t step = 0; step < length; step++) {
        uint32_t at = stream.loop->to + (index - stream.loop->to + step) % length;
        function_flow_decode(flow, at, &decoded);
        work += work_of(&decoded);
        const ZydisDecodedOperand *data = data_operand(&decoded, stream.has_frame_pointer);
        if (!data) continue;
        if (!allowance) stream.next_access = at;
        allowance += data->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE ? WORK_PER_STORE : WORK_PER_ACCESS;
    }
    return allowance && work <= allowance ? stream : none;
}
