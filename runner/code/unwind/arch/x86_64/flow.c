#include "code/unwind/arch/x86_64/flow.h"

#include "base/vector.h"

enum { MAX_CALLEE_DEPTH = 12 };

// Where a jump or a call leads, with what all paths to there agree on.
struct block {
    uint64_t address;
    bool is_queued;
    struct frame_state state;
};

// A call that has been reached, and not yet passed.
struct call {
    struct instruction instruction;
    uint64_t next;
    enum doubt doubt;
    struct frame_state state;
};

struct search {
    struct flow_context *context;
    struct flow *flow;
    const struct flow_target *target;
    bool wants_any_exit; // Rather than all of them.
    VECTOR(struct block) blocks;
    struct map block_by_address; // An index, plus one.
    VECTOR(size_t) queue;
    VECTOR(struct call) new_calls, doubtful_calls;
};

struct flow_exit flow_exit_from_entry(void) {
    struct flow_exit exit = {.return_address = {VALUE_LOADED, REGISTER_RSP, 0}};
    for (unsigned number = 0; number < GENERAL_REGISTERS; number++)
        if (CALLEE_SAVED >> number & 1) exit.registers[number] = value_of_register(number);
    exit.registers[REGISTER_RSP] = value_of_register(REGISTER_RSP);
    return exit;
}

static bool exits_agree(const struct flow_exit *left, const struct flow_exit *right) {
    return values_equal(left->return_address, right->return_address) &&
           values_equal(left->registers[REGISTER_RSP], right->registers[REGISTER_RSP]) &&
           values_equal(left->saved_top_address, right->saved_top_address);
}

bool flow_exit_is_from_entry(const struct flow_exit *exit) {
    struct flow_exit expected = flow_exit_from_entry();
    for (size_t i = 0; i < GENERAL_REGISTERS; i++)
        if (!values_equal(exit->registers[i], expected.registers[i])) return false;
    return exits_agree(exit, &expected);
}

bool flow_is_aligned(const struct flow *flow) {
    struct value top = flow->exit.registers[REGISTER_RSP];
    unsigned aligned = 1U << ((uint32_t)top.offset + WORD) % CALL_ALIGNMENT;
    return top.base != REGISTER_RSP || !(flow->doubtful_remainders & ~aligned);
}

static void reach_exit(struct flow *flow, const struct frame_state *state) {
    struct flow_exit exit = {.return_address = frame_state_load(state, state->registers[REGISTER_RSP]),
                             .saved_top_address = state->saved_top_address};
    for (unsigned number = 0; number < GENERAL_REGISTERS; number++) {
        bool agrees = !flow->has_exit || values_equal(flow->exit.registers[number], state->registers[number]);
        if (agrees && ((CALLEE_SAVED | 1 << REGISTER_RSP) >> number & 1))
            exit.registers[number] = state->registers[number];
    }
    if (exit.return_address.kind == VALUE_UNKNOWN || exit.registers[REGISTER_RSP].base == BASE_ALIGNED_TOP ||
        (flow->has_exit && !exits_agree(&exit, &flow->exit)))
        flow->has_failed = true;
    flow->exit = exit;
    flow->has_exit = true;
}

static void reach_target(struct flow *flow, const struct frame_state *state) {
    if (flow->has_reached_target) {
        frame_state_merge(&flow->at_target, state);
        return;
    }
    flow->has_reached_target = true;
    flow->target_doubt = flow->doubt;
    flow->at_target = *state;
}

// A switch of fibers takes its stack pointer from an argument. It often pops the return address and jumps
// there, which the CPU predicts better than a return.
static bool reach_end_of_switch(struct flow *flow, const struct frame_state *state) {
    struct frame_state before = *state;
    struct value *top = &before.registers[REGISTER_RSP];
    if (top->kind != VALUE_SUM || top->base == REGISTER_RSP || top->base == REGISTER_RBP ||
        __builtin_sub_overflow(top->offset, WORD, &top->offset))
        return false;
    for (unsigned number = 0; number < GENERAL_REGISTERS; number++) {
        if ((CALLEE_SAVED >> number & 1) ||
            !values_equal(state->registers[number], (struct value){VALUE_LOADED, top->base, top->offset}))
            continue;
        reach_exit(flow, &before);
        return true;
    }
    return false;
}

static void reach_pointer_jump(struct flow *flow, const struct frame_state *state, uint64_t next) {
    if (reach_end_of_switch(flow, state)) return;
    flow->has_blind_end = true;
    if (flow->has_switch || values_equal(state->registers[REGISTER_RSP], value_of_register(REGISTER_RSP)))
        return;
    flow->has_switch = true;
    flow->at_switch = *state;
    flow->after_switch = next;
}

static void reach_block(struct search *search, uint64_t address, const struct frame_state *state) {
    size_t index = map_get(&search->block_by_address, MAP_KEY(address, 0)) - 1;
    if (index >= search->blocks.count) {
        index = search->blocks.count;
        VECTOR_PUSH(&search->blocks, {address, false, *state});
        map_put(&search->block_by_address, MAP_KEY(address, 0), index + 1);
    } else if (!frame_state_merge(&search->blocks.items[index].state, state)) {
        return;
    }
    if (!search->blocks.items[index].is_queued) VECTOR_PUSH(&search->queue, index);
    search->blocks.items[index].is_queued = true;
}

static void run_block(struct search *search, struct block *block) {
    const struct flow_target *target = search->target;
    struct flow *flow = search->flow;
    struct frame_state state = block->state;
    block->is_queued = false;
    for (uint64_t address = block->address; search->context->budget > 0;) {
        search->context->budget--;
        if (target && target->exact && address == target->pc) reach_target(flow, &state);
        struct instruction instruction = decoder_get(search->context->decoder, address);
        frame_state_execute(&state, instruction);
        address += instruction.size;
        switch (instruction.effect) {
        case EFFECT_BRANCH: reach_block(search, address, &state); __attribute__((fallthrough));
        case EFFECT_JUMP: reach_block(search, address + (uint64_t)instruction.number, &state); return;
        case EFFECT_CALL:
        case EFFECT_CALL_IMPORT:
        case EFFECT_CALL_POINTER:
            if (target && !target->exact && address == target->pc) reach_target(flow, &state);
            VECTOR_PUSH(&search->new_calls, {instruction, address, DOUBT_NONE, state});
            return;
        case EFFECT_JUMP_IMPORT:
        case EFFECT_RETURN: reach_exit(flow, &state); return;
        case EFFECT_JUMP_POINTER: reach_pointer_jump(flow, &state, address); return;
        case EFFECT_UNKNOWN: flow->has_blind_end = true; return;
        case EFFECT_TRAP: return;
        default: break;
        }
    }
    flow->has_failed = true;
}

static uint16_t remainder_bit(const struct frame_state *state) {
    struct value top = state->registers[REGISTER_RSP];
    if (!values_related(top, value_of_register(REGISTER_RSP))) return 0;
    return (uint16_t)(1U << (uint32_t)top.offset % CALL_ALIGNMENT);
}

static void note_doubt(struct flow *flow, const struct frame_state *state) {
    flow->doubtful_remainders |= remainder_bit(state);
    flow->has_frameless_doubt |=
        values_equal(state->registers[REGISTER_RSP], value_of_register(REGISTER_RSP));
}

static bool is_padding(struct flow_context *context, uint64_t address) {
    return decoder_get(context->decoder, address).effect == EFFECT_PADDING;
}

// NOLINTBEGIN(misc-no-recursion): MAX_CALLEE_DEPTH bounds it.
static void judge_new_call(struct search *search) {
    struct call call = search->new_calls.items[--search->new_calls.count];
    call.doubt = flow_doubt_of_call(search->context, call.instruction, call.next);
    search->flow->call_remainders |= remainder_bit(&call.state);
    if (call.doubt == DOUBT_NONE) {
        // The caller may know better, from the arguments, and end here.
        if (call.next % FUNCTION_ALIGNMENT == 0 || is_padding(search->context, call.next))
            note_doubt(search->flow, &call.state);
        reach_block(search, call.next, &call.state);
    } else if (call.doubt != DOUBT_TOTAL) {
        note_doubt(search->flow, &call.state);
        VECTOR_PUSH(&search->doubtful_calls, call);
    }
}

static bool pass_least_doubtful_call(struct search *search, enum doubt limit) {
    struct call *least = NULL;
    VECTOR_EACH (call, &search->doubtful_calls)
        if (call->doubt <= limit && (!least || call->doubt < least->doubt)) least = call;
    if (!least) return false;
    if (least->doubt > search->flow->doubt) search->flow->doubt = least->doubt;
    reach_block(search, least->next, &least->state);
    *least = search->doubtful_calls.items[--search->doubtful_calls.count];
    return true;
}

static void run(struct search *search, uint64_t origin, enum doubt limit) {
    struct flow *flow = search->flow;
    struct frame_state state = frame_state_at_origin();
    state.are_calls_gentle = !search->target;
    *flow = (struct flow){0};
    reach_block(search, origin, &state);
    while (!flow->has_failed && !(search->wants_any_exit && flow->has_exit)) {
        bool has_all = flow->has_exit && (!search->target || flow->has_reached_target);
        if (search->queue.count)
            run_block(search, &search->blocks.items[search->queue.items[--search->queue.count]]);
        else if (search->new_calls.count)
            judge_new_call(search);
        else if (has_all || !pass_least_doubtful_call(search, limit))
            break;
    }
    VECTOR_FREE(&search->blocks);
    map_free(&search->block_by_address);
    VECTOR_FREE(&search->queue);
    VECTOR_FREE(&search->new_calls);
    VECTOR_FREE(&search->doubtful_calls);
}

// Its jump may follow an endbr64.
static bool is_plt_entry(struct decoder *decoder, uint64_t address) {
    struct instruction first = decoder_get(decoder, address);
    if (first.effect == EFFECT_OTHER && !first.clobbered) first = decoder_get(decoder, address + first.size);
    return first.effect == EFFECT_JUMP_IMPORT;
}

static enum outcome outcome_of(const struct flow *flow) {
    if (flow->has_failed) return OUTCOME_UNSEEN;
    struct flow_exit expected = flow_exit_from_entry();
    if (flow->has_exit && !flow_exit_is_from_entry(&flow->exit))
        return flow->doubt == DOUBT_NONE && exits_agree(&flow->exit, &expected) ? OUTCOME_CLOBBERS
                                                                                : OUTCOME_NOT_AN_ENTRY;
    if (flow->has_exit)
        return flow->doubt == DOUBT_NONE || flow_is_aligned(flow) ? OUTCOME_RETURNS : OUTCOME_UNSEEN;
    return flow->has_blind_end ? OUTCOME_UNSEEN : OUTCOME_ENDLESS;
}

enum outcome flow_outcome(struct flow_context *context, uint64_t entry) {
    struct map_key key = MAP_KEY(entry, 0);
    if (map_get(&context->outcomes, key)) return map_get(&context->outcomes, key);
    if (context->depth == MAX_CALLEE_DEPTH || is_plt_entry(context->decoder, entry)) return OUTCOME_UNSEEN;
    map_put(&context->outcomes, key, OUTCOME_UNSEEN); // For a recursion.
    struct flow flow;
    context->depth++;
    run(&(struct search){context, &flow, .wants_any_exit = true}, entry, DOUBT_PADDED);
    context->depth--;
    if (context->budget)
        map_put(&context->outcomes, key, outcome_of(&flow));
    else
        map_remove(&context->outcomes, key);
    return outcome_of(&flow);
}

enum doubt flow_doubt_of_call(struct flow_context *context, struct instruction call, uint64_t next) {
    if (call.effect == EFFECT_CALL_POINTER) return DOUBT_POINTER;
    enum outcome outcome =
        call.effect == EFFECT_CALL ? flow_outcome(context, next + (uint64_t)call.number) : OUTCOME_UNSEEN;
    if (outcome == OUTCOME_RETURNS || outcome == OUTCOME_CLOBBERS) return DOUBT_NONE;
    if (outcome == OUTCOME_ENDLESS) return DOUBT_TOTAL;
    return is_padding(context, next) ? DOUBT_PADDED : DOUBT_UNSEEN;
}
// NOLINTEND(misc-no-recursion)

void flow_follow(struct flow_context *context, struct flow *flow, uint64_t origin,
                 const struct flow_target *target, enum doubt limit) {
    run(&(struct search){context, flow, .target = target}, origin, limit);
}
