// The address of one sample, by its plan.
#include "arch/x86_64/access_plan.h"
#include "base/memory.h"
#include "common/arch/cpu.h"

enum {
    LEAST_ADDRESS = 1 << 16, // Linux maps nothing below.
    MAX_ADDRESS_BITS = 56,
};

struct guessing {
    const struct way *way;
    struct value_solution solution;
    struct access_guess *guesses;
    size_t count;
};

static void add_pointer(struct guessing *guessing, uint64_t pointer) {
    bool is_address = pointer >= LEAST_ADDRESS && !(pointer >> MAX_ADDRESS_BITS);
    if (guessing->way->shown.is_thread_relative) is_address = (int64_t)pointer < 0;
    if (is_address && guessing->count < ACCESS_MAX_GUESSES)
        guessing->guesses[guessing->count++] = (struct access_guess){pointer, pointer, false};
}

// The terms of an address that may be pointers, without what is added to them. The first terms come first.
static void add_terms(struct guessing *guessing, struct value address) {
    const struct value_graph *graph = &guessing->way->graph;
    struct value terms[GRAPH_MAX_NODES] = {address};
    size_t count = 1;
    for (const struct value *term = terms; term < terms + count; term++) {
        const struct value_node *node = &graph->nodes[term->node];
        uint64_t number;
        bool is_known = value_solution_get(&guessing->solution, *term, &number);
        if (term->node <= NODE_BIAS) {
            add_pointer(guessing, number);
            continue;
        }
        // Code that is not position-independent has an array's address as the displacement.
        add_pointer(guessing, term->offset);
        if (is_known && node->may_point && node->operation != OPERATION_SUM)
            add_pointer(guessing, number - term->offset);
        if (node->operation != OPERATION_SUM || count + 2 > COUNT_OF(terms)) continue;
        size_t before = count;
        terms[count++] = node->left;
        if (node->operand == 1) terms[count++] = node->right;
        bool has_known_term = guessing->solution.is_known[terms[before].node];
        if (is_known && node->may_point && !has_known_term) add_pointer(guessing, number - term->offset);
    }
}

// In m[i][j] both the row and its number may be lost. The first row then stands for it.
static void add_first_row(struct guessing *guessing, struct value address, const struct access_state *state) {
    const struct value_graph *graph = &guessing->way->graph;
    const struct value_node *element = &graph->nodes[address.node];
    if (element->operation != OPERATION_SUM) return;
    for (const struct value_slot *slot = graph->slots; slot < graph->slots + graph->slot_count; slot++) {
        const struct value_node *row = &graph->nodes[slot->address.node];
        uint64_t rows, first;
        if (slot->value.node == element->left.node && slot->size == sizeof first &&
            row->operation == OPERATION_SUM && !guessing->solution.is_known[slot->address.node] &&
            value_solution_get(&guessing->solution, row->left, &rows) &&
            state->read(state->context, rows + slot->address.offset, sizeof first, &first))
            add_pointer(guessing, first);
    }
}

// Of the two sides of a copy, a fault is on the one that has come to a new page.
static struct value choose_side(const struct guessing *guessing, bool coin) {
    const struct way *way = guessing->way;
    uint64_t source, destination;
    if (!value_solution_get(&guessing->solution, way->source, &source)) return way->address;
    value_solution_get(&guessing->solution, way->address, &destination);
    bool is_source = way->is_fault ? -source % ARCH_PAGE_BYTES < -destination % ARCH_PAGE_BYTES : coin;
    return is_source ? way->source : way->address;
}

static uint64_t distance(uint64_t one, uint64_t other) { return one > other ? one - other : other - one; }

size_t access_plan_guess(const struct access_plan *plan, size_t way, const struct access_state *state,
                         struct access_guess guesses[ACCESS_MAX_GUESSES]) {
    struct guessing guessing = {.way = &plan->ways[way], .guesses = guesses};
    value_graph_solve(&guessing.way->graph, state, &guessing.solution);
    struct value address = choose_side(&guessing, state->coin);
    add_terms(&guessing, address);
    uint64_t number;
    if (value_solution_get(&guessing.solution, address, &number)) {
        // The pointer is the nearest term.
        uint64_t pointer = 0;
        for (size_t index = 0; index < guessing.count; index++)
            if (distance(number, guesses[index].pointer) < distance(number, pointer))
                pointer = guesses[index].pointer;
        *guesses = (struct access_guess){number, pointer, guessing.way->source.node == NODE_LOST};
        return 1;
    }
    if (value_solution_get(&guessing.solution, guessing.way->loaded, &number)) add_pointer(&guessing, number);
    if (!guessing.count) add_first_row(&guessing, address, state);
    return guessing.count;
}
