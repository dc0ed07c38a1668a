#include "code/unwind/arch/x86_64/frame_rule.h"

// rbp may be trusted if it is the origin's own, or if it points at where that was saved.
static bool has_frame_pointer(const struct frame_state *state) {
    struct value frame = state->registers[REGISTER_RBP], original = value_of_register(REGISTER_RBP);
    return values_equal(frame, original) || values_equal(frame_state_load(state, frame), original);
}

static bool locate_by(struct location *location, const struct frame_state *state, struct value address,
                      unsigned number) {
    location->base = (uint8_t)number;
    location->offset = (uint64_t)((int64_t)address.offset - state->registers[number].offset);
    return values_related(address, state->registers[number]);
}

// Expresses an address in the stack by a register. rbp comes first: with it, rsp may differ between rounds of
// a loop. Assembly that aligns its stack keeps the former pointer in any register.
static bool locate_address(struct location *location, const struct frame_state *state, struct value address) {
    if (address.base == BASE_SAVED_TOP) {
        location->base = BASE_CFA;
        location->offset = (uint64_t)address.offset;
        return address.kind == VALUE_SUM;
    }
    if ((has_frame_pointer(state) && locate_by(location, state, address, REGISTER_RBP)) ||
        locate_by(location, state, address, REGISTER_RSP))
        return true;
    for (unsigned number = 0; number < GENERAL_REGISTERS; number++)
        if (locate_by(location, state, address, number)) return true;
    return false;
}

static bool locate_word(struct location *location, const struct frame_state *state, struct value address) {
    struct value top = state->registers[REGISTER_RSP];
    location->is_address = true;
    return !(values_related(address, top) && address.offset < top.offset) &&
           locate_address(location, state, address);
}

static bool locate(struct location *location, const struct frame_state *state, struct value value) {
    if (value.kind == VALUE_UNKNOWN) return false;
    struct value address = {VALUE_SUM, value.base, value.offset};
    if (value.kind == VALUE_LOADED && values_equal(frame_state_load(state, address), value) &&
        locate_word(location, state, address))
        return true;
    for (size_t i = 0; i < state->slot_count; i++)
        if (values_equal(state->slots[i].value, value) &&
            locate_word(location, state, state->slots[i].address))
            return true;
    for (unsigned number = 0; number < GENERAL_REGISTERS; number++) {
        if (!values_equal(state->registers[number], value)) continue;
        *location = (struct location){.base = (uint8_t)number};
        return true;
    }
    return false;
}

// Writes field by field: rules are compared as bytes, so padding must stay zero.
static void add_location(struct rule *rule, unsigned target, const struct location *found) {
    if (found->base == target && !found->is_address) return;
    struct location *location = &rule->locations[rule->count++];
    location->target = (uint8_t)target;
    location->base = found->base;
    location->is_address = found->is_address;
    location->offset = found->offset;
}

bool frame_rule_make(struct rule *rule, const struct frame_state *state, const struct flow_exit *exit) {
    struct location top, pc, saved = {0};
    if (!locate_address(&top, state, exit->registers[REGISTER_RSP]) ||
        !locate(&pc, state, exit->return_address))
        return false;
    bool is_top_saved = top.base == BASE_CFA;
    struct value address = exit->saved_top_address;
    if (is_top_saved ? !locate_word(&saved, state, address) : pc.base == BASE_CFA) return false;
    top.is_address = false;
    top.offset += WORD;
    rule->is_derived = rule->is_plain = true;
    rule->is_cfa_saved = is_top_saved;
    rule->cfa.base = is_top_saved ? saved.base : top.base;
    rule->cfa.offset = is_top_saved ? saved.offset : top.offset;
    if (is_top_saved) add_location(rule, REGISTER_RSP, &top);
    add_location(rule, REGISTER_PC, &pc);
    for (unsigned number = 0; number < GENERAL_REGISTERS; number++) {
        if (!(CALLEE_SAVED >> number & 1)) continue;
        // From an origin inside a prologue, a word that is read by way of rbp may not have been pushed yet.
        struct value value = exit->registers[number];
        struct location location;
        if ((number == REGISTER_RBP || value.base != REGISTER_RBP) && locate(&location, state, value) &&
            (is_top_saved || location.base != BASE_CFA))
            add_location(rule, number, &location);
        else
            rule->lost |= 1U << number;
    }
    return true;
}
