// Most addresses have a sure path to a return, which shows where the return address lies. The others are
// before the jump of a `switch`, before a doubtful call (flow.h), or in a function that never returns. For
// those, the function's symbol gives an origin from which the frame is built up. Without one, each earlier
// place where the function could begin is tried as the origin, the nearest first.
#include "code/unwind/arch/derive.h"

#include "base/memory.h"
#include "code/unwind/arch/x86_64/frame_rule.h"
#include "code/unwind/arch/x86_64/origins.h"

enum {
    BUDGET_INSTRUCTIONS = 40000, // For each of the ways.
    MAX_INNER_ORIGINS = 3, // Those that are no entry. They serve where a `switch` hides the way from it.
    MAX_PROLOGUE_INSTRUCTIONS = 16,
    MAX_SWEPT_BYTES = 1024,
    DIRECT_CALL_BYTES = 5,
};

struct deriver {
    struct code_reader *code;
    struct flow_context context;
};

// The search for one address's rule.
struct derivation {
    struct flow_context *context;
    struct rule *rule;
    struct flow_target target;
    bool was_reached; // From some origin.
};

struct deriver *deriver_create(struct code_reader *code) {
    struct deriver *deriver = memory_zeroed(1, sizeof *deriver);
    deriver->code = code;
    deriver->context.decoder = decoder_create(code);
    return deriver;
}

void deriver_free(struct deriver *deriver) {
    if (!deriver) return;
    decoder_free(deriver->context.decoder);
    map_free(&deriver->context.outcomes);
    free(deriver);
}

// Returns whether it found an exit. From a return address, the call before it is the first to be passed.
static bool follow_from_target(struct derivation *derivation, struct flow *flow, enum doubt limit) {
    uint64_t origin = derivation->target.pc;
    bool follows_other_call = false;
    if (!derivation->target.exact) {
        struct instruction call = decoder_get(derivation->context->decoder, origin - DIRECT_CALL_BYTES);
        follows_other_call = call.effect != EFFECT_CALL || call.size != DIRECT_CALL_BYTES;
        if (follows_other_call && limit == DOUBT_NONE) return false;
        if (!follows_other_call) origin -= DIRECT_CALL_BYTES;
    }
    flow_follow(derivation->context, flow, origin, NULL, limit);
    if (follows_other_call) flow->doubtful_remainders |= 1;
    return !flow->has_failed && flow->has_exit && flow_is_aligned(flow);
}

static bool make_rule_at_origin(struct derivation *derivation, const struct flow_exit *exit) {
    struct frame_state state = frame_state_at_origin();
    return frame_rule_make(derivation->rule, &state, exit);
}

static bool takes_down(const struct flow_exit *exit, const struct frame_state *since_entry) {
    struct value top = exit->registers[REGISTER_RSP];
    if (top.base >= GENERAL_REGISTERS) return false;
    struct value built = since_entry->registers[top.base];
    return values_related(built, value_of_register(REGISTER_RSP)) && (int64_t)built.offset + top.offset == 0;
}

// Believes a doubtful path from the target if it takes down just the frame that an entry has built.
static bool derive_in_frame(struct derivation *derivation, const struct frame_state *since_entry) {
    struct flow flow;
    if (!follow_from_target(derivation, &flow, DOUBT_PADDED)) return false;
    return takes_down(&flow.exit, since_entry) && make_rule_at_origin(derivation, &flow.exit);
}

static bool make_rule_since_entry(struct derivation *derivation, const struct frame_state *state) {
    struct flow_exit exit = flow_exit_from_entry();
    return frame_rule_make(derivation->rule, state, &exit);
}

// The origin is an entry if the first `case` of its `switch` takes down just the frame that it has built.
static bool derive_before_switch(struct derivation *derivation, const struct flow *flow) {
    struct flow first_case;
    if (!flow->has_switch || flow->target_doubt > DOUBT_POINTER) return false;
    flow_follow(derivation->context, &first_case, flow->after_switch, NULL, DOUBT_POINTER);
    return !first_case.has_failed && first_case.has_exit && takes_down(&first_case.exit, &flow->at_switch) &&
           make_rule_since_entry(derivation, &flow->at_target);
}

// Without a return, only alignment shows that the origin is a function's entry: from there the stack grows by
// an odd number of words before each call, and from any later block by an even number.
static bool derive_in_endless_function(struct derivation *derivation, const struct flow *flow) {
    return flow->call_remainders == 1U << WORD && flow->target_doubt <= DOUBT_POINTER &&
           make_rule_since_entry(derivation, &flow->at_target);
}

// A symbol vouches for the origin, so no return is needed.
static bool derive_from_entry(struct derivation *derivation, const struct entry *entry) {
    struct flow flow;
    derivation->context->budget = BUDGET_INSTRUCTIONS;
    // Without a size, what follows a call that never returns may be another function.
    flow_follow(derivation->context, &flow, entry->address, &derivation->target,
                entry->size ? DOUBT_UNSEEN : DOUBT_POINTER);
    if (flow.has_failed || !flow.has_reached_target) return false;
    struct value end = flow.exit.registers[REGISTER_RSP], top = flow.at_target.registers[REGISTER_RSP];
    // The symbol is only a label inside a function, or the path has strayed.
    if (flow.has_exit && (end.base == REGISTER_RBP || (end.base == REGISTER_RSP && end.offset))) return false;
    bool has_switched = top.kind == VALUE_SUM && top.base != REGISTER_RSP && top.base != BASE_ALIGNED_TOP;
    return !has_switched && make_rule_since_entry(derivation, &flow.at_target);
}

static bool derive_from_origin(struct derivation *derivation, uint64_t origin, enum doubt limit) {
    struct flow flow;
    flow_follow(derivation->context, &flow, origin, &derivation->target, limit);
    derivation->was_reached |= flow.has_reached_target;
    bool is_entry = flow.has_exit && flow_exit_is_from_entry(&flow.exit);
    // Jump tables are not read, so no path leads to a `case`; but it has the frame that the jump had.
    if (!flow.has_reached_target)
        return is_entry && flow.has_switch && derive_in_frame(derivation, &flow.at_switch);
    if (flow.has_failed) return false;
    if (!flow.has_exit)
        return derive_in_endless_function(derivation, &flow) || derive_before_switch(derivation, &flow);

    // A doubt is settled by a return that undoes exactly what was done since the origin. Beyond a call that
    // may well not return, there must be one from the target too.
    if (flow.doubt != DOUBT_NONE && !is_entry) return false;
    // Assembly need not align its calls. To stray into the next function looks like such a return only from a
    // call without a frame.
    bool is_settled = is_entry && flow.doubt <= DOUBT_POINTER && !flow.has_frameless_doubt;
    if (!is_settled && !flow_is_aligned(&flow)) return false;
    if (flow.target_doubt > DOUBT_POINTER) return derive_in_frame(derivation, &flow.at_target);
    return frame_rule_make(derivation->rule, &flow.at_target, &flow.exit);
}

static bool try_origins(struct derivation *derivation, const origin_list *origins) {
    struct flow_context *context = derivation->context;
    size_t inner_count = 0;
    for (size_t left = origins->count; left > 0 && context->budget > 0; left--) {
        struct origin origin = origins->items[left - 1];
        if (origin_is_returned_to(context, origin)) continue;
        enum outcome outcome = flow_outcome(context, origin.address);
        bool is_inner = outcome == OUTCOME_NOT_AN_ENTRY || outcome == OUTCOME_CLOBBERS;
        if (is_inner && ++inner_count > MAX_INNER_ORIGINS) continue;
        if (derive_from_origin(derivation, origin.address, is_inner ? DOUBT_NONE : DOUBT_PADDED)) return true;
    }
    return false;
}

// A function that only jumps on through a pointer, like the one through which musl's qsort compares.
static bool is_lone_jump(struct decoder *decoder, struct flow_target target, const origin_list *origins) {
    struct instruction jump = decoder_get(decoder, target.pc);
    return origins->count && origins->items[origins->count - 1].address == target.pc &&
           target.pc % FUNCTION_ALIGNMENT == 0 && jump.effect == EFFECT_JUMP_POINTER &&
           decoder_get(decoder, target.pc + jump.size).effect == EFFECT_PADDING;
}

void derive_rule(struct deriver *deriver, struct rule *rule, const struct entry *entry, uint64_t pc,
                 bool exact) {
    struct flow_context *context = &deriver->context;
    struct derivation derivation = {context, rule, {pc, exact}, false};
    struct flow flow;
    context->budget = BUDGET_INSTRUCTIONS;
    bool has_exit = follow_from_target(&derivation, &flow, DOUBT_NONE);
    // One that takes its stack pointer from elsewhere may return to another fiber, so the entry comes first.
    unsigned base = has_exit ? flow.exit.registers[REGISTER_RSP].base : NO_REGISTER;
    if (base != REGISTER_RSP && base != REGISTER_RBP && entry && derive_from_entry(&derivation, entry))
        return;
    if (has_exit && make_rule_at_origin(&derivation, &flow.exit)) return;

    context->budget = BUDGET_INSTRUCTIONS;
    origin_list origins = origins_list(context->decoder, deriver->code->image, derivation.target);
    bool may_be_lone = is_lone_jump(context->decoder, derivation.target, &origins);
    origins.count -= may_be_lone;
    if (!try_origins(&derivation, &origins) && may_be_lone && !derivation.was_reached) {
        struct flow_exit exit = flow_exit_from_entry();
        make_rule_at_origin(&derivation, &exit);
    }
    VECTOR_FREE(&origins);
}

bool derive_has_frame(struct deriver *deriver, const struct entry *function) {
    struct frame_state state = frame_state_at_origin();
    for (uint64_t offset = 0; offset < function->size && offset < MAX_SWEPT_BYTES;) {
        struct instruction instruction = decoder_get(deriver->context.decoder, function->address + offset);
        frame_state_execute(&state, instruction);
        struct value top = state.registers[REGISTER_RSP];
        if (!values_equal(top, value_of_register(REGISTER_RSP)))
            return top.base == BASE_ALIGNED_TOP || (top.base == REGISTER_RSP && top.offset < 0);
        offset += instruction.size;
    }
    return false;
}

bool derive_has_frame_pointer(struct deriver *deriver, uint64_t start, uint64_t pc, bool exact) {
    struct flow_context *context = &deriver->context;
    struct frame_state state = frame_state_at_origin();
    const struct value frame = {VALUE_SUM, REGISTER_RSP, -WORD};
    for (int count = 0; !values_equal(state.registers[REGISTER_RBP], frame); count++) {
        struct instruction instruction = decoder_get(context->decoder, start);
        if (count == MAX_PROLOGUE_INSTRUCTIONS || start >= pc || instruction.effect == EFFECT_UNKNOWN ||
            instruction.effect >= EFFECT_BRANCH)
            return false;
        frame_state_execute(&state, instruction);
        start += instruction.size;
    }
    if (!values_equal(frame_state_load(&state, frame), value_of_register(REGISTER_RBP))) return false;
    if (!exact) return true;

    // Just before a jump through a pointer it may be gone already, for a tail call.
    struct flow flow;
    context->budget = BUDGET_INSTRUCTIONS;
    flow_follow(context, &flow, pc, NULL, DOUBT_NONE);
    return flow.call_remainders || flow.has_switch || (!flow.has_blind_end && !flow.has_failed);
}
