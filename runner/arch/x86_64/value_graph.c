#include "arch/x86_64/value_graph.h"

enum { MAX_ROUNDS = 8 };

// Returns whether that is news.
static bool learn(struct value_solution *solution, struct value value, uint64_t number) {
    if (solution->is_known[value.node] || value.node == NODE_LOST) return false;
    solution->numbers[value.node] = number - value.offset;
    return solution->is_known[value.node] = true;
}

// Any two of a sum and its terms give the third.
static bool solve_sum(struct value_solution *solution, const struct value_node *node, struct value self) {
    uint64_t sum, left, right;
    bool has_sum = value_solution_get(solution, self, &sum),
         has_left = value_solution_get(solution, node->left, &left),
         has_right = value_solution_get(solution, node->right, &right);
    if (has_left && has_right) return learn(solution, self, left + right * node->operand);
    if (has_sum && has_right) return learn(solution, node->left, sum - right * node->operand);
    return has_sum && has_left && node->operand == 1 && learn(solution, node->right, sum - left);
}

static bool solve_node(struct value_solution *solution, const struct value_node *node, struct value self) {
    if (node->operation == OPERATION_SUM) return solve_sum(solution, node, self);
    uint64_t left;
    if (node->operation == OPERATION_UNKNOWN || !value_solution_get(solution, node->left, &left))
        return false;
    if (node->operation == OPERATION_MASK) return learn(solution, self, left & node->operand);
    if (node->operation == OPERATION_SHIFT_RIGHT) return learn(solution, self, left >> node->operand);
    uint64_t sign = UINT64_C(1) << (node->operand - 1);
    return learn(solution, self, ((left & (2 * sign - 1)) ^ sign) - sign);
}

void value_graph_solve(const struct value_graph *graph, const struct access_state *state,
                       struct value_solution *solution) {
    *solution = (struct value_solution){.numbers[NODE_BIAS] = state->bias,
                                        .is_known = {[NODE_ZERO] = true, [NODE_BIAS] = true}};
    for (size_t index = 0; index < GENERAL_REGISTERS; index++)
        learn(solution, graph->registers[index], state->registers[index]);
    bool was_read[GRAPH_MAX_SLOTS] = {0}, has_news = true;
    for (unsigned round = 0; round < MAX_ROUNDS && has_news; round++) {
        has_news = false;
        for (uint8_t index = NODE_FIRST_REGISTER; index < graph->node_count; index++)
            has_news |= solve_node(solution, &graph->nodes[index], (struct value){index, 0});
        for (size_t index = 0; index < graph->slot_count; index++) {
            const struct value_slot *slot = &graph->slots[index];
            uint64_t address, word;
            if (was_read[index] || solution->is_known[slot->value.node] ||
                !value_solution_get(solution, slot->address, &address))
                continue;
            was_read[index] = true;
            if (state->read(state->context, address, slot->size, &word))
                has_news |= learn(solution, slot->value, word);
        }
    }
}
