#include "arch/x86_64/value_steps.h"

#include "arch/x86_64/operands.h"
#include "arch/x86_64/registers.h"

#include <sys/param.h>

enum { WORD_BYTES = 8, WORD_BITS = 64, HALF_BITS = 32 };

static const struct value lost = {NODE_LOST, 0};

static struct value constant(uint64_t number) { return (struct value){NODE_ZERO, number}; }

static struct value add_node(struct value_graph *graph, struct value_node node) {
    if (graph->node_count == GRAPH_MAX_NODES) return lost;
    graph->nodes[graph->node_count] = node;
    return (struct value){graph->node_count++, 0};
}

static struct value unknown(struct value_graph *graph, bool may_point) {
    return add_node(graph, (struct value_node){.may_point = may_point});
}

void value_steps_begin(struct value_graph *graph) {
    *graph = (struct value_graph){.nodes[NODE_BIAS].may_point = true, .node_count = NODE_FIRST_REGISTER};
    for (size_t index = 0; index < GENERAL_REGISTERS; index++) graph->registers[index] = unknown(graph, true);
}

static struct value sum(struct value_graph *graph, struct value left, struct value right, uint64_t scale) {
    if (right.node == NODE_ZERO) return (struct value){left.node, left.offset + right.offset * scale};
    if (left.node == NODE_ZERO && scale == 1) return (struct value){right.node, right.offset + left.offset};
    bool may_point = graph->nodes[left.node].may_point || (left.node == NODE_ZERO && left.offset) ||
                     (scale == 1 && graph->nodes[right.node].may_point);
    return add_node(graph, (struct value_node){OPERATION_SUM, may_point, left, right, scale});
}

static uint64_t low_bits(unsigned bits) { return bits < WORD_BITS ? (UINT64_C(1) << bits) - 1 : UINT64_MAX; }

static struct value masked(struct value_graph *graph, struct value value, uint64_t mask) {
    if (mask == UINT64_MAX) return value;
    if (value.node == NODE_ZERO) return constant(value.offset & mask);
    bool may_point = graph->nodes[value.node].may_point && mask > UINT32_MAX;
    return add_node(graph, (struct value_node){OPERATION_MASK, may_point, value, .operand = mask});
}

// All 64 bits of it.
static struct value register_value(const struct value_graph *graph, ZydisRegister name) {
    if (name == ZYDIS_REGISTER_NONE) return constant(0);
    uint16_t bit = register_bit(name);
    bool is_high_byte = name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_BH;
    return bit && !is_high_byte ? graph->registers[__builtin_ctz(bit)] : lost;
}

struct value value_steps_address(struct value_graph *graph, const struct decoded *decoded, uint64_t address,
                                 const ZydisDecodedOperand *memory) {
    uint64_t displacement = (uint64_t)memory->mem.disp.value;
    if (memory->mem.base == ZYDIS_REGISTER_RIP)
        return (struct value){NODE_BIAS, address + decoded->instruction.length + displacement};
    struct value base = register_value(graph, memory->mem.base),
                 index = register_value(graph, memory->mem.index);
    if (base.node == NODE_ZERO) {
        base.offset += displacement;
        displacement = 0;
    }
    struct value result = sum(graph, base, index, memory->mem.scale);
    result.offset += displacement;
    return masked(graph, result, low_bits(decoded->instruction.address_width));
}

static bool is_segmented(const ZydisDecodedOperand *memory) {
    return memory->mem.segment == ZYDIS_REGISTER_FS || memory->mem.segment == ZYDIS_REGISTER_GS;
}

static void add_slot(struct value_graph *graph, struct value address, struct value value, size_t size) {
    if (graph->slot_count < GRAPH_MAX_SLOTS && address.node != NODE_LOST)
        graph->slots[graph->slot_count++] = (struct value_slot){address, value, (uint8_t)size};
}

static struct value load(struct value_graph *graph, struct value address, size_t size) {
    for (const struct value_slot *slot = graph->slots; slot < graph->slots + graph->slot_count; slot++)
        if (slot->address.node == address.node && slot->address.offset == address.offset &&
            slot->size == size)
            return slot->value;
    struct value value = unknown(graph, size == WORD_BYTES);
    add_slot(graph, address, value, size);
    return value;
}

// Addresses that are made from different values are taken to differ.
static void forget_slots(struct value_graph *graph, struct value address, size_t size) {
    uint8_t kept = 0;
    for (const struct value_slot *slot = graph->slots; slot < graph->slots + graph->slot_count; slot++) {
        uint64_t distance = slot->address.offset - address.offset;
        if (slot->address.node != address.node || (distance >= size && -distance >= slot->size))
            graph->slots[kept++] = *slot;
    }
    graph->slot_count = kept;
}

static void store(struct value_graph *graph, struct value address, struct value value, size_t size) {
    forget_slots(graph, address, size);
    if (size == WORD_BYTES && value.node != NODE_LOST) add_slot(graph, address, value, size);
}

struct step {
    struct value_graph *graph;
    const struct decoded *decoded;
    uint64_t address;
};

static struct value address_of(const struct step *step, const ZydisDecodedOperand *memory) {
    return is_segmented(memory) ? lost
                                : value_steps_address(step->graph, step->decoded, step->address, memory);
}

// Only as many of its bits count as the operand has.
static struct value operand_value(const struct step *step, size_t index) {
    const ZydisDecodedOperand *operand = &step->decoded->operands[index];
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) return constant(operand->imm.value.u);
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) return register_value(step->graph, operand->reg.value);
    return load(step->graph, address_of(step, operand), operand->size / 8);
}

static struct value with_constant(const struct step *step, uint64_t number) {
    struct value_graph *graph = step->graph;
    unsigned bits = step->decoded->operands[0].size;
    uint64_t count = number & (bits - 1);
    switch (step->decoded->instruction.mnemonic) {
    case ZYDIS_MNEMONIC_AND: return masked(graph, operand_value(step, 0), number);
    case ZYDIS_MNEMONIC_SHL: return sum(graph, constant(0), operand_value(step, 0), UINT64_C(1) << count);
    case ZYDIS_MNEMONIC_SHR:
        return add_node(graph, (struct value_node){OPERATION_SHIFT_RIGHT, false,
                                                   masked(graph, operand_value(step, 0), low_bits(bits)),
                                                   .operand = count});
    default: return lost;
    }
}

// What the instruction gives its first operand, where that is a register of 32 or 64 bits.
static struct value result_of(const struct step *step) {
    struct value_graph *graph = step->graph;
    const ZydisDecodedOperand *source = &step->decoded->operands[1];
    switch (step->decoded->instruction.mnemonic) {
    case ZYDIS_MNEMONIC_MOV: return operand_value(step, 1);
    case ZYDIS_MNEMONIC_MOVZX: return masked(graph, operand_value(step, 1), low_bits(source->size));
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_CDQE:
        return add_node(graph, (struct value_node){OPERATION_EXTEND, false, operand_value(step, 1),
                                                   .operand = source->size});
    case ZYDIS_MNEMONIC_LEA: return value_steps_address(graph, step->decoded, step->address, source);
    case ZYDIS_MNEMONIC_ADD: return sum(graph, operand_value(step, 0), operand_value(step, 1), 1);
    case ZYDIS_MNEMONIC_SUB: return sum(graph, operand_value(step, 0), operand_value(step, 1), UINT64_MAX);
    case ZYDIS_MNEMONIC_INC: return sum(graph, operand_value(step, 0), constant(1), 1);
    case ZYDIS_MNEMONIC_DEC: return sum(graph, operand_value(step, 0), constant(1), UINT64_MAX);
    default:
        return source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE ? with_constant(step, source->imm.value.u) : lost;
    }
}

// False for an instruction that is no push, pop, call or return.
static bool take_stack_step(const struct step *step) {
    struct value_graph *graph = step->graph;
    struct value *top = &graph->registers[REGISTER_RSP];
    uint8_t number = register_number(decoded_register(step->decoded, 0));
    switch (step->decoded->instruction.mnemonic) {
    case ZYDIS_MNEMONIC_CALL: top->offset -= WORD_BYTES; return true;
    case ZYDIS_MNEMONIC_RET: top->offset += WORD_BYTES; return true;
    case ZYDIS_MNEMONIC_PUSH: {
        struct value pushed = operand_value(step, 0);
        top->offset -= WORD_BYTES;
        store(graph, *top, pushed, WORD_BYTES);
        return true;
    }
    case ZYDIS_MNEMONIC_LEAVE:
        *top = graph->registers[REGISTER_RBP];
        number = REGISTER_RBP;
        break;
    case ZYDIS_MNEMONIC_POP: break;
    default: return false;
    }
    struct value popped = load(graph, *top, WORD_BYTES);
    top->offset += WORD_BYTES;
    if (number != NO_REGISTER) graph->registers[number] = popped;
    return true;
}

void value_steps_take(struct value_graph *graph, const struct decoded *decoded, uint64_t address) {
    const struct step step = {graph, decoded, address};
    if (take_stack_step(&step)) return;
    const ZydisDecodedOperand *first = &decoded->operands[0];
    if (first == operands_memory(decoded) && first->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
        store(graph, address_of(&step, first),
              decoded->instruction.mnemonic == ZYDIS_MNEMONIC_MOV ? operand_value(&step, 1) : lost,
              MAX(first->size / 8, 1));

    uint16_t written = operands_written(decoded), main = written & register_bit(decoded_register(decoded, 0));
    struct value result = main && first->size >= HALF_BITS ? result_of(&step) : lost;
    if (result.node != NODE_LOST) {
        graph->registers[__builtin_ctz(main)] = masked(graph, result, low_bits(first->size));
        written &= (uint16_t)~main;
    }
    bool may_point = decoded->instruction.meta.category == ZYDIS_CATEGORY_CMOV && first->size == WORD_BITS;
    for (; written; written &= written - 1)
        graph->registers[__builtin_ctz(written)] = unknown(graph, may_point);
}
