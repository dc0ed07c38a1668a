// How the values of a straight run of instructions follow from each other. Where registers and memory are
// known at its end, that gives many of the values that were overwritten on the way.
#ifndef TICKPROF_ARCH_X86_64_VALUE_GRAPH_H
#define TICKPROF_ARCH_X86_64_VALUE_GRAPH_H

#include "arch/access.h"
#include "arch/x86_64/register_names.h"

enum { GRAPH_MAX_NODES = 96, GRAPH_MAX_SLOTS = 24 };

// The first nodes. One for each register's first value follows.
enum { NODE_ZERO, NODE_BIAS, NODE_LOST, NODE_FIRST_REGISTER };

// A node plus a constant. Many graphs are kept, so they are packed.
struct __attribute__((packed)) value {
    uint8_t node;
    uint64_t offset;
};

enum operation {
    OPERATION_UNKNOWN,
    OPERATION_SUM,         // left + right * operand
    OPERATION_MASK,        // left & operand
    OPERATION_SHIFT_RIGHT, // left >> operand
    OPERATION_EXTEND,      // The low `operand` bits of left, with their sign.
};

struct __attribute__((packed)) value_node {
    uint8_t operation;
    bool may_point; // It may be an address, rather than an index or an offset.
    struct value left, right;
    uint64_t operand;
};

// Memory that still holds a value at the end.
struct value_slot {
    struct value address, value;
    uint8_t size;
};

// A full graph gives NODE_LOST, which is never known.
struct value_graph {
    struct value registers[GENERAL_REGISTERS];
    struct value_node nodes[GRAPH_MAX_NODES];
    struct value_slot slots[GRAPH_MAX_SLOTS];
    uint8_t node_count, slot_count;
};

// What one sample shows of a graph's nodes.
struct value_solution {
    uint64_t numbers[GRAPH_MAX_NODES];
    bool is_known[GRAPH_MAX_NODES];
};

void value_graph_solve(const struct value_graph *graph, const struct access_state *state,
                       struct value_solution *solution);

static inline bool value_solution_get(const struct value_solution *solution, struct value value,
                                      uint64_t *number) {
    *number = solution->numbers[value.node] + value.offset;
    return solution->is_known[value.node];
}

#endif
