#include "code/unwind/expression.h"

#include <dwarf.h>

enum { MAX_DEPTH = 16 };

struct operands {
    uint64_t values[MAX_DEPTH];
    size_t depth;
};

static bool push(struct operands *stack, uint64_t value) {
    if (stack->depth == MAX_DEPTH) return false;
    stack->values[stack->depth++] = value;
    return true;
}

static bool pop(struct operands *stack, uint64_t *value) {
    if (!stack->depth) return false;
    *value = stack->values[--stack->depth];
    return true;
}

static bool pick(struct operands *stack, uint64_t index) {
    return index < stack->depth && push(stack, stack->values[stack->depth - 1 - index]);
}

static bool run_binary(struct operands *stack, unsigned atom) {
    uint64_t left, right;
    if (!pop(stack, &right) || !pop(stack, &left)) return false;
    switch (atom) {
    case DW_OP_plus: return push(stack, left + right);
    case DW_OP_minus: return push(stack, left - right);
    case DW_OP_mul: return push(stack, left * right);
    case DW_OP_and: return push(stack, left & right);
    case DW_OP_or: return push(stack, left | right);
    case DW_OP_xor: return push(stack, left ^ right);
    case DW_OP_shl: return push(stack, right < 64 ? left << right : 0);
    case DW_OP_shr: return push(stack, right < 64 ? left >> right : 0);
    case DW_OP_eq: return push(stack, left == right);
    case DW_OP_ne: return push(stack, left != right);
    case DW_OP_ge: return push(stack, (int64_t)left >= (int64_t)right);
    case DW_OP_gt: return push(stack, (int64_t)left > (int64_t)right);
    case DW_OP_le: return push(stack, (int64_t)left <= (int64_t)right);
    case DW_OP_lt: return push(stack, (int64_t)left < (int64_t)right);
    case DW_OP_swap: return push(stack, right) && push(stack, left);
    default: return false;
    }
}

static bool run(struct operands *stack, const Dwarf_Op *operation, struct machine *machine, uint64_t cfa) {
    unsigned atom = operation->atom;
    uint64_t number = operation->number, value;
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) return push(stack, atom - DW_OP_lit0);
    if (atom >= DW_OP_const1u && atom <= DW_OP_consts) return push(stack, number);
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
        return machine_get(machine, atom - DW_OP_breg0, &value) && push(stack, value + number);
    switch (atom) {
    case DW_OP_nop:
    case DW_OP_stack_value: return true;
    case DW_OP_call_frame_cfa: return push(stack, cfa);
    case DW_OP_bregx: return machine_get(machine, number, &value) && push(stack, value + operation->number2);
    case DW_OP_deref: return pop(stack, &value) && machine_read(machine, value, &value) && push(stack, value);
    case DW_OP_plus_uconst: return pop(stack, &value) && push(stack, value + number);
    case DW_OP_neg: return pop(stack, &value) && push(stack, -value);
    case DW_OP_not: return pop(stack, &value) && push(stack, ~value);
    case DW_OP_drop: return pop(stack, &value);
    case DW_OP_dup: return pick(stack, 0);
    case DW_OP_over: return pick(stack, 1);
    case DW_OP_pick: return pick(stack, number);
    default: return run_binary(stack, atom);
    }
}

bool expression_evaluate(const Dwarf_Op *operations, size_t count, struct machine *machine, uint64_t cfa,
                         uint64_t *result) {
    struct operands stack = {0};
    for (size_t i = 0; i < count; i++)
        if (!run(&stack, &operations[i], machine, cfa)) return false;
    return pop(&stack, result);
}
