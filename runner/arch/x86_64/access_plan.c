// Which instruction a sample has waited for, and how its address can be found.
#include "arch/x86_64/access_plan.h"

#include "arch/x86_64/loop_traits.h"
#include "arch/x86_64/operands.h"
#include "arch/x86_64/registers.h"
#include "arch/x86_64/value_steps.h"
#include "base/memory.h"

#include <string.h>

enum {
    MAX_STEPS = 96, // Before the access.
    MAX_CALLEE_INSTRUCTIONS = 32,
    MAX_CALL_DEPTH = 6,
};

struct place {
    const struct function_flow *flow;
    uint32_t index;
};

struct planner {
    const struct function_flow *flow;
    struct callee_finder callees;
    struct place steps[MAX_STEPS]; // The latest first.
    size_t step_count;
};

static bool is_branch(const struct decoded *decoded) {
    return decoded->instruction.meta.category == ZYDIS_CATEGORY_COND_BR;
}

static bool is_string_operation(const struct decoded *decoded) {
    return decoded->instruction.meta.category == ZYDIS_CATEGORY_STRINGOP;
}

// The end of a callee that runs straight to its return, as unoptimised accessors do.
static bool find_return(const struct planner *planner, const struct decoded *call, uint64_t address,
                        struct place *end) {
    uint64_t target = decoded_has_target(call) ? decoded_target(call, address) : 0;
    const struct function_flow *callee =
        target ? planner->callees.find(planner->callees.context, target) : NULL;
    if (!callee || callee->start != target || callee->jumps.count || !callee->offsets.count ||
        callee->offsets.count > MAX_CALLEE_INSTRUCTIONS)
        return false;
    for (*end = (struct place){callee, 0}; end->index < callee->offsets.count; end->index++) {
        struct decoded decoded;
        function_flow_decode(callee, end->index, &decoded);
        if (decoded.instruction.mnemonic == ZYDIS_MNEMONIC_RET) return true;
        if (decoded.instruction.mnemonic == ZYDIS_MNEMONIC_JMP) break;
    }
    return false;
}

// Lists what is sure to have run just before an instruction.
static void walk_back(struct planner *planner, uint32_t index) {
    struct place at = {planner->flow, index}, calls[MAX_CALL_DEPTH];
    size_t depth = 0;
    for (planner->step_count = 0; planner->step_count < MAX_STEPS;
         planner->steps[planner->step_count++] = at) {
        if (depth && !at.index) {
            at = calls[--depth];
            continue;
        }
        if (!function_flow_is_straight(at.flow, at.index)) return;
        at.index--;
        struct decoded decoded;
        uint64_t address = function_flow_decode(at.flow, at.index, &decoded);
        if (decoded.instruction.mnemonic == ZYDIS_MNEMONIC_SYSCALL) return;
        if (decoded.instruction.mnemonic != ZYDIS_MNEMONIC_CALL) continue;
        if (depth == MAX_CALL_DEPTH) return;
        calls[depth++] = at;
        if (!find_return(planner, &decoded, address, &at)) return;
    }
}

static void take_step(struct value_graph *graph, struct place place) {
    struct decoded decoded;
    uint64_t address = function_flow_decode(place.flow, place.index, &decoded);
    value_steps_take(graph, &decoded, address);
}

// The earliest steps are given up where the graph has no room for them.
static void take_earlier_steps(struct planner *planner, uint32_t index, struct value_graph *graph) {
    enum { SPARE_NODES = 12 };
    walk_back(planner, index);
    for (size_t count = planner->step_count;; count = count * 3 / 4) {
        value_steps_begin(graph);
        for (size_t left = count; left > 0; left--) take_step(graph, planner->steps[left - 1]);
        if (graph->node_count <= GRAPH_MAX_NODES - SPARE_NODES) return;
    }
}

// The instructions from `first` up to `end` have run, and the first has used memory. Where there are none, it
// is about to, or in the midst of it.
struct run {
    uint32_t first, end;
    enum { NEXT_TO_IT, BEHIND_FUSED, BEHIND_TEST } distance;
};

static void plan_way(struct planner *planner, struct run run, struct way *way) {
    struct decoded decoded;
    uint64_t address = function_flow_decode(planner->flow, run.first, &decoded);
    const ZydisDecodedOperand *memory = operands_memory(&decoded);
    *way = (struct way){.shown = {.instruction = address,
                                  .is_sure = run.distance == NEXT_TO_IT,
                                  .is_thread_relative = memory->mem.segment == ZYDIS_REGISTER_FS},
                        .source.node = NODE_LOST,
                        .loaded.node = NODE_LOST};
    struct value_graph *graph = &way->graph;
    bool loses_registers = run.first < run.end && operands_written(&decoded) & operands_of_address(memory);
    if (loses_registers && !is_string_operation(&decoded))
        take_earlier_steps(planner, run.first, graph);
    else
        value_steps_begin(graph);
    way->address = value_steps_address(graph, &decoded, address, memory);

    // Its registers say how far it has come.
    if (is_string_operation(&decoded)) {
        if (decoded.operands[1].type == ZYDIS_OPERAND_TYPE_MEMORY && &decoded.operands[1] != memory)
            way->source = value_steps_address(graph, &decoded, address, &decoded.operands[1]);
        way->address.offset -= run.first < run.end;
        way->source.offset -= run.first < run.end;
        return;
    }
    for (uint32_t index = run.first; index < run.end; index++)
        take_step(graph, (struct place){planner->flow, index});
    uint8_t result = register_number(decoded_register(&decoded, 0));
    if (loses_registers && result != NO_REGISTER && loop_traits_find(planner->flow, run.first).is_chase)
        way->loaded = graph->registers[result];
}

static bool is_fixed(const ZydisDecodedOperand *memory) {
    return !(operands_of_address(memory) & ~(1U << REGISTER_RSP));
}

// ACCESS_NONE for an instruction that has memory only as one more input of its arithmetic.
static enum access_verdict plan_timed_way(struct planner *planner, struct run run, struct way *way) {
    struct decoded decoded;
    function_flow_decode(planner->flow, run.first, &decoded);
    const ZydisDecodedOperand *memory = operands_memory(&decoded);
    if (!memory) return ACCESS_NONE;
    if (memory->mem.segment == ZYDIS_REGISTER_GS) return ACCESS_UNKNOWN;
    enum arithmetic arithmetic = operands_arithmetic(&decoded);
    struct loop_traits loop = loop_traits_find(planner->flow, run.first);
    if ((arithmetic != ARITHMETIC_QUICK && is_fixed(memory)) ||
        (loop.is_strided && (arithmetic == ARITHMETIC_DIVISION || run.distance == BEHIND_TEST)))
        return ACCESS_NONE;
    plan_way(planner, run, way);
    bool only_reads = !(memory->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE);
    way->shown.may_be_in_frame =
        !memory->mem.index && (memory->mem.base == ZYDIS_REGISTER_RSP ||
                               (memory->mem.base == ZYDIS_REGISTER_RBP && !loop.is_strided));
    way->shown.is_sure &= arithmetic != ARITHMETIC_DIVISION;
    way->shown.may_be_computing = arithmetic != ARITHMETIC_QUICK || run.distance != NEXT_TO_IT ||
                                  (only_reads && loop.is_strided && loop.computes);
    return ACCESS_MEMORY;
}

static bool fuses_with_branch(const struct decoded *decoded) {
    switch (decoded->instruction.mnemonic) {
    case ZYDIS_MNEMONIC_CMP:
    case ZYDIS_MNEMONIC_TEST:
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_AND: return true;
    default: return false;
    }
}

// Some CPUs retire a branch with the instruction that sets its flags, and perhaps both with the load before.
static struct run run_up_to(const struct function_flow *flow, uint32_t last) {
    struct run plain = {last, last + 1, NEXT_TO_IT};
    struct decoded branch, test, load;
    function_flow_decode(flow, last, &branch);
    if (!is_branch(&branch) || !function_flow_is_straight(flow, last)) return plain;
    function_flow_decode(flow, last - 1, &test);
    if (!fuses_with_branch(&test)) return plain;
    if (operands_memory(&test)) return (struct run){last - 1, last + 1, BEHIND_FUSED};
    if (operands_written(&test) || !function_flow_is_straight(flow, last - 1)) return plain;
    function_flow_decode(flow, last - 2, &load);
    bool tests_load = load.instruction.meta.category == ZYDIS_CATEGORY_DATAXFER && operands_memory(&load) &&
                      operands_written(&load) & operands_read(&test);
    return tests_load ? (struct run){last - 2, last + 1, BEHIND_TEST} : plain;
}

// What lies before a return address is not what has run last.
static enum access_verdict plan_behind(struct planner *planner, uint32_t last, struct way *way) {
    struct decoded decoded;
    function_flow_decode(planner->flow, last, &decoded);
    if (decoded.instruction.mnemonic == ZYDIS_MNEMONIC_CALL) return ACCESS_UNKNOWN;
    return plan_timed_way(planner, run_up_to(planner->flow, last), way);
}

// At a jump's target all ways there must agree, except that a loop's entry counts for nothing beside its
// turns.
static void plan_predecessors(struct planner *planner, uint32_t index, struct access_plan *plan) {
    size_t jump_count, counts[ACCESS_MEMORY + 1] = {0}, turns = 0, turns_with_memory = 0;
    const struct flow_jump *jumps = function_flow_jumps_to(planner->flow, index, &jump_count);
    size_t count = jump_count + function_flow_falls_into(planner->flow, index);
    for (size_t at = 0; at < count; at++) {
        uint32_t last = at < jump_count ? jumps[at].from : index - 1;
        if (plan->way_count == ACCESS_MAX_WAYS) return;
        enum access_verdict verdict = plan_behind(planner, last, &plan->ways[plan->way_count]);
        counts[verdict]++;
        turns += last >= index;
        turns_with_memory += last >= index && verdict == ACCESS_MEMORY;
        if (verdict == ACCESS_MEMORY) plan->ways[plan->way_count++].shown.is_sure &= !jump_count;
    }
    if (!count || !index || counts[ACCESS_UNKNOWN]) return;
    if (!counts[ACCESS_MEMORY])
        plan->verdict = ACCESS_NONE;
    else if (!counts[ACCESS_NONE] || (turns && turns == turns_with_memory))
        plan->verdict = ACCESS_MEMORY;
}

// The address follows from the sample's registers by the steps that are still to run.
static void plan_ahead(const struct function_flow *flow, uint32_t index, struct loop_stream stream,
                       struct way *way) {
    struct decoded decoded;
    uint64_t address = function_flow_decode(flow, stream.next_access, &decoded);
    const ZydisDecodedOperand *memory = operands_memory(&decoded);
    *way = (struct way){.shown = {.instruction = address,
                                  .is_ahead = true,
                                  .is_thread_relative = memory->mem.segment == ZYDIS_REGISTER_FS},
                        .source.node = NODE_LOST,
                        .loaded.node = NODE_LOST};
    struct value sampled[GENERAL_REGISTERS];
    value_steps_begin(&way->graph);
    memcpy(sampled, way->graph.registers, sizeof sampled);
    for (; index != stream.next_access; index = index == stream.loop->from ? stream.loop->to : index + 1)
        take_step(&way->graph, (struct place){flow, index});
    way->address = value_steps_address(&way->graph, &decoded, address, memory);
    memcpy(way->graph.registers, sampled, sizeof sampled);
}

static void plan_tick(struct planner *planner, uint32_t index, struct access_plan *plan) {
    plan_predecessors(planner, index, plan);
    struct loop_stream stream = loop_stream_find(planner->flow, index);
    bool is_behind_data =
        plan->verdict == ACCESS_MEMORY && !(plan->ways->shown.may_be_in_frame && stream.has_frame_pointer);
    if (!stream.loop || is_behind_data) return;
    plan_ahead(planner->flow, index, stream, plan->ways);
    plan->verdict = ACCESS_MEMORY;
    plan->way_count = 1;
}

// These can be interrupted in their midst.
static bool is_long(const struct decoded *decoded) {
    const ZydisDecodedOperand *memory = operands_memory(decoded);
    ZydisInstructionAttributes repeats =
        ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE;
    return memory && (memory->mem.type == ZYDIS_MEMOP_TYPE_VSIB ||
                      (is_string_operation(decoded) && decoded->instruction.attributes & repeats));
}

static void plan_at(struct planner *planner, uint32_t index, bool is_fault, struct access_plan *plan) {
    struct decoded decoded;
    function_flow_decode(planner->flow, index, &decoded);
    if (!is_fault) plan_tick(planner, index, plan);
    const ZydisDecodedOperand *memory = operands_memory(&decoded);
    if (!memory || memory->mem.segment == ZYDIS_REGISTER_GS) return;
    if (!is_fault && (!is_long(&decoded) || plan->verdict == ACCESS_MEMORY)) return;
    plan_way(planner, (struct run){index, index, NEXT_TO_IT}, plan->ways);
    plan->ways->is_fault = is_fault;
    plan->verdict = ACCESS_MEMORY;
    plan->way_count = 1;
}

struct access_plan *access_plan_create(const struct function_flow *flow, struct callee_finder callees,
                                       uint64_t pc, bool is_fault) {
    struct access_plan *plan = memory_zeroed(1, sizeof *plan + ACCESS_MAX_WAYS * sizeof *plan->ways);
    uint32_t index;
    if (function_flow_find(flow, pc, &index))
        plan_at(&(struct planner){.flow = flow, .callees = callees}, index, is_fault, plan);
    if (plan->verdict != ACCESS_MEMORY) plan->way_count = 0;
    return memory_resize(plan, 1, sizeof *plan + plan->way_count * sizeof *plan->ways);
}

enum access_verdict access_plan_verdict(const struct access_plan *plan) { return plan->verdict; }
size_t access_plan_way_count(const struct access_plan *plan) { return plan->way_count; }
struct access_way access_plan_way(const struct access_plan *plan, size_t way) {
    return plan->ways[way].shown;
}
