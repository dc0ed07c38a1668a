#include "code/unwind/arch/x86_64/frame_state.h"

static const struct value unknown = {VALUE_UNKNOWN, 0, 0};

struct frame_state frame_state_at_origin(void) {
    struct frame_state state = {0};
    for (unsigned number = 0; number < GENERAL_REGISTERS; number++)
        state.registers[number] = value_of_register(number);
    return state;
}

static struct value sum(const struct frame_state *state, unsigned number, int32_t offset) {
    struct value value = number == NO_REGISTER ? unknown : state->registers[number];
    if (offset == 0) return value;
    bool is_known = value.kind == VALUE_SUM && !__builtin_add_overflow(value.offset, offset, &value.offset);
    return is_known ? value : unknown;
}

// Returns the count of slots where there is none.
static size_t find_slot(const struct frame_state *state, struct value address) {
    size_t index = 0;
    while (index < state->slot_count && !values_equal(state->slots[index].address, address)) index++;
    return index;
}

struct value frame_state_load(const struct frame_state *state, struct value address) {
    if (address.kind != VALUE_SUM) return unknown;
    size_t index = find_slot(state, address);
    if (index < state->slot_count) return state->slots[index].value;
    if (address.base == BASE_ALIGNED_TOP) return unknown;
    return (struct value){VALUE_LOADED, address.base, address.offset};
}

static uint64_t word_bit(struct value address) { return UINT64_C(1) << (uint32_t)address.offset / WORD % 64; }

// Of the words that are not pushed, only those that may be saved registers are worth a slot.
static void store(struct frame_state *state, struct value address, struct value value, bool is_push) {
    size_t index = find_slot(state, address);
    bool is_in_frame = values_related(address, state->registers[REGISTER_RSP]);
    bool may_be_save = value.kind == VALUE_SUM && is_in_frame &&
                       ((value.offset == 0 && (CALLEE_SAVED >> value.base & 1)) ||
                        (value.base == REGISTER_RSP && address.base == BASE_ALIGNED_TOP));
    if (index == state->slot_count) {
        if (address.kind != VALUE_SUM || index == MAX_SLOTS || !(is_push || may_be_save)) {
            if (is_in_frame && value.kind == VALUE_SUM) state->unslotted |= word_bit(address);
            return;
        }
        state->slot_count++;
    }
    state->slots[index] = (struct slot){address, value};
}

static void forget_if_aligned(struct value *value) {
    if (value->base == BASE_ALIGNED_TOP) *value = unknown;
}

static struct value begin_aligned_top(struct frame_state *state) {
    for (size_t i = 0; i < GENERAL_REGISTERS; i++) forget_if_aligned(&state->registers[i]);
    size_t kept = 0;
    for (size_t i = 0; i < state->slot_count; i++) {
        forget_if_aligned(&state->slots[i].value);
        if (state->slots[i].address.base != BASE_ALIGNED_TOP) state->slots[kept++] = state->slots[i];
    }
    state->slot_count = kept;
    return value_of_register(BASE_ALIGNED_TOP);
}

static struct value begin_saved_top(struct frame_state *state, struct value loaded) {
    struct value address = {VALUE_SUM, loaded.base, loaded.offset};
    if ((address.base != REGISTER_RSP && address.base != REGISTER_RBP) ||
        state->saved_top_address.kind != VALUE_UNKNOWN || (state->unslotted & word_bit(address)))
        return unknown;
    state->saved_top_address = address;
    return value_of_register(BASE_SAVED_TOP);
}

static void set(struct frame_state *state, unsigned number, struct value value) {
    if (number == NO_REGISTER) return;
    if (number == REGISTER_RSP && value.kind == VALUE_LOADED) value = begin_saved_top(state, value);
    state->registers[number] = value;
    if (number != REGISTER_RSP) return;
    size_t kept = 0;
    for (size_t i = 0; i < state->slot_count; i++) {
        struct value address = state->slots[i].address;
        if (!values_related(address, value) || address.offset >= value.offset)
            state->slots[kept++] = state->slots[i];
    }
    state->slot_count = kept;
}

static void pop(struct frame_state *state, unsigned target) {
    struct value value = frame_state_load(state, state->registers[REGISTER_RSP]);
    set(state, REGISTER_RSP, sum(state, REGISTER_RSP, WORD));
    set(state, target, value);
}

static void clobber(struct frame_state *state, uint16_t registers) {
    for (unsigned left = registers; left; left &= left - 1) state->registers[__builtin_ctz(left)] = unknown;
    if (registers >> REGISTER_RSP & 1) state->registers[REGISTER_RSP] = begin_aligned_top(state);
}

void frame_state_execute(struct frame_state *state, struct instruction instruction) {
    unsigned target = instruction.target, source = instruction.source;
    switch (instruction.effect) {
    case EFFECT_SET: set(state, target, sum(state, source, instruction.number)); break;
    case EFFECT_LOAD:
        set(state, target, frame_state_load(state, sum(state, source, instruction.number)));
        break;
    case EFFECT_STORE:
        store(state, sum(state, target, instruction.number), sum(state, source, 0), false);
        break;
    case EFFECT_PUSH:
        store(state, sum(state, REGISTER_RSP, -WORD), sum(state, source, 0), true);
        state->registers[REGISTER_RSP] = sum(state, REGISTER_RSP, -WORD);
        break;
    case EFFECT_POP: pop(state, target); break;
    case EFFECT_LEAVE:
        set(state, REGISTER_RSP, state->registers[REGISTER_RBP]);
        pop(state, REGISTER_RBP);
        break;
    case EFFECT_CALL:
    case EFFECT_CALL_IMPORT:
    case EFFECT_CALL_POINTER:
        if (!state->are_calls_gentle) clobber(state, (uint16_t) ~(CALLEE_SAVED | 1 << REGISTER_RSP));
        break;
    default: clobber(state, instruction.clobbered);
    }
}

static bool merge_value(struct value *value, struct value other) {
    if (value->kind == VALUE_UNKNOWN || values_equal(*value, other)) return false;
    *value = unknown;
    return true;
}

bool frame_state_merge(struct frame_state *state, const struct frame_state *other) {
    bool has_frame_changed = merge_value(&state->saved_top_address, other->saved_top_address);
    state->unslotted |= other->unslotted;
    for (size_t i = 0; i < GENERAL_REGISTERS; i++)
        if (merge_value(&state->registers[i], other->registers[i]) &&
            (i == REGISTER_RSP || i == REGISTER_RBP))
            has_frame_changed = true;
    for (size_t i = 0; i < state->slot_count; i++)
        merge_value(&state->slots[i].value, frame_state_load(other, state->slots[i].address));
    for (size_t i = 0; i < other->slot_count && state->slot_count < MAX_SLOTS; i++)
        if (find_slot(state, other->slots[i].address) == state->slot_count)
            state->slots[state->slot_count++] = (struct slot){other->slots[i].address, unknown};
    return has_frame_changed;
}
