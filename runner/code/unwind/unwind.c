#include "code/unwind/unwind.h"

#include "arch/abi.h"
#include "base/memory.h"
#include "code/image/contents.h"
#include "code/unwind/arch/guess.h"
#include "code/unwind/rule_cache.h"

#include <sys/param.h>

enum {
    MAX_FRAMES = 65536,
    SITE_COUNT = 64,
    MAX_STACK_SWITCHES = 16,   // Steps that do not move up the stack. More than this is a cycle.
    MAX_SEARCHED_BYTES = 2048, // For the return address of a skipped caller.
    MAX_SKIPPED_FRAMES = 16,
};

#define MINICORO_BOTTOM UINT64_C(0xdeaddeaddeaddead)

// A return address's mapping and rule, cached for one walk. A recursion meets the same few again and again.
struct site {
    uint64_t walk, address;
    const struct mapping *mapping;
    const struct rule *rule;
};

struct unwinder {
    uint64_t walk;
    struct site sites[SITE_COUNT];
    struct rule_cache rules;
    struct guesser guesser;
    struct unwound_stack stack;
    bool may_have_skipped;
};

struct unwinder *unwinder_create(void) {
    return memory_zeroed(1, sizeof(struct unwinder));
}

struct unwinder *unwinder_create_libunwind_only(void) {
    struct unwinder *unwinder = unwinder_create();
    unwinder->rules.libunwind_only = true;
    return unwinder;
}

void unwinder_free(struct unwinder *unwinder) {
    if (!unwinder) return;
    rule_cache_free(&unwinder->rules);
    guesser_free(&unwinder->guesser);
    VECTOR_FREE(&unwinder->stack.frames);
    free(unwinder);
}

static struct site find_site(struct unwinder *unwinder, const struct address_space *space, uint64_t time_ns,
                             uint64_t pc, bool exact) {
    uint64_t address = exact ? pc : pc - 1;
    struct site *known = &unwinder->sites[address % SITE_COUNT];
    if (!exact && known->walk == unwinder->walk && known->address == address) return *known;
    const struct mapping *mapping = address_space_find(space, address, time_ns);
    struct site site = {unwinder->walk, address, mapping,
                        rule_cache_find(&unwinder->rules, mapping ? mapping->image : NULL,
                                        mapping ? pc - mapping->bias : 0, exact)};
    if (!exact) *known = site;
    return site;
}

// Adds the frame that the machine is in, and returns the rule that leads to its caller.
static const struct rule *add_frame(struct unwinder *unwinder, const struct address_space *space,
                                    struct machine *machine, bool exact) {
    uint64_t pc = machine->registers[ARCH_REGISTER_PC];
    struct site site = find_site(unwinder, space, machine->snapshot->time_ns, pc, exact);
    const struct mapping *mapping = site.mapping;
    const struct rule *rule = site.rule;
    if (!mapping) unwinder->stack.met_unknown_code = true;
    uint64_t frame_pointer = 0;
    if (!mapping || !mapping->image) machine_get(machine, ARCH_REGISTER_FP, &frame_pointer);
    // Built in place: a copy of what was just written field by field stalls the CPU.
    VECTOR_RESERVE(&unwinder->stack.frames, unwinder->stack.frames.count + 1);
    unwinder->stack.frames.items[unwinder->stack.frames.count++] =
        (struct unwound_frame){mapping,
                               rule->never_called ? pc : site.address,
                               machine->registers[ARCH_REGISTER_SP],
                               rule->kind == RULE_SIGNAL,
                               unwinder->may_have_skipped,
                               frame_pointer};
    return rule;
}

static enum unwind_end cause_of_stop(const struct unwound_stack *stack, const struct machine *machine) {
    if (!stack->frames.items[stack->frames.count - 1].mapping) return UNWIND_UNKNOWN_CODE;
    return machine->missed ? UNWIND_STACK_CUT : UNWIND_NO_RULE;
}

static bool frame_pointers_end(struct machine *machine) {
    uint64_t frame;
    return machine_get(machine, ARCH_REGISTER_FP, &frame) && frame == 0;
}

// The word that a derived rule finds must be one that a call or the kernel could have put there. Generated
// code cannot be read, so any address in it passes.
static bool can_be_returned_to(struct unwinder *unwinder, uint64_t pc) {
    struct guesser *guesser = &unwinder->guesser;
    const struct mapping *mapping = address_space_find(guesser->space, pc - 1, guesser->time_ns);
    if (!mapping) {
        unwinder->stack.met_unknown_code = true;
        return false;
    }
    return !mapping->image || guesser_is_return_address(guesser, pc) ||
           rule_cache_find(&unwinder->rules, mapping->image, pc - mapping->bias, false)->never_called;
}

static const struct rule *find_caller_rule(struct unwinder *unwinder, const struct machine *machine) {
    const struct guesser *guesser = &unwinder->guesser;
    return find_site(unwinder, guesser->space, guesser->time_ns, machine->registers[ARCH_REGISTER_PC], false)
        .rule;
}

// Whether unwind data leads from the return address in `slot` to the caller's frame.
static bool leads_to(struct unwinder *unwinder, struct machine machine, uint64_t slot,
                     const struct machine *caller) {
    uint64_t *registers = machine.registers, goal = caller->registers[ARCH_REGISTER_SP];
    if (!machine_peek(&machine, slot, &registers[ARCH_REGISTER_PC]) ||
        !guesser_is_return_address(&unwinder->guesser, registers[ARCH_REGISTER_PC]))
        return false;
    // It is stale if only the caller's call can have entered generated code.
    if (guesser_follows_direct_call(&unwinder->guesser, registers[ARCH_REGISTER_PC]) &&
        !guesser_follows_direct_call(&unwinder->guesser, caller->registers[ARCH_REGISTER_PC]))
        return false;
    registers[ARCH_REGISTER_SP] = slot + sizeof(uint64_t);
    for (int count = 0; count < MAX_SKIPPED_FRAMES && registers[ARCH_REGISTER_SP] < goal; count++) {
        const struct rule *rule = find_caller_rule(unwinder, &machine);
        if (rule->kind != RULE_CALL || !rule_apply(rule, &machine)) return false;
    }
    return registers[ARCH_REGISTER_SP] == goal;
}

// Generated code that sets up no frame pointer leaves that of a compiled caller, and a step by it skips that
// caller. The return address into it then lies in between.
static bool has_skipped(struct unwinder *unwinder, const struct machine *callee,
                        const struct machine *caller) {
    if (find_caller_rule(unwinder, caller)->kind != RULE_CALL) return false;
    uint64_t top = callee->registers[ARCH_REGISTER_SP];
    uint64_t size = MIN(caller->registers[ARCH_REGISTER_SP] - top - sizeof(uint64_t), MAX_SEARCHED_BYTES);
    for (uint64_t offset = 0; offset < size; offset += sizeof(uint64_t))
        if (leads_to(unwinder, *callee, top + offset, caller)) return true;
    return false;
}

static bool guess(struct unwinder *unwinder, enum rule_kind kind, struct machine *machine, bool exact) {
    struct machine callee = *machine;
    enum guess guess = guess_caller(&unwinder->guesser, machine, kind, exact);
    if (guess == GUESS_FAILED) return false;
    if (kind == RULE_GENERATED)
        unwinder->may_have_skipped |=
            guess == GUESS_BY_FRAME_POINTER && has_skipped(unwinder, &callee, machine);
    else if (kind == RULE_GO)
        unwinder->may_have_skipped |= exact;
    else
        unwinder->may_have_skipped |= kind != RULE_STUB || guess == GUESS_BY_FRAME_POINTER;
    return true;
}

static bool step(struct unwinder *unwinder, const struct rule *rule, struct machine *machine, bool exact) {
    if (rule->kind == RULE_CALL || rule->kind == RULE_SIGNAL) return rule_apply(rule, machine);
    if (rule->is_derived) {
        struct machine callee = *machine;
        if (!rule_apply(rule, machine)) return false;
        for (uint32_t lost = rule->lost; lost; lost &= lost - 1)
            machine_set(machine, (unsigned)__builtin_ctz(lost), 0, false);
        if (can_be_returned_to(unwinder, machine->registers[ARCH_REGISTER_PC])) return true;
        *machine = callee;
    }
    return rule->kind != RULE_MUSL && guess(unwinder, rule->kind, machine, exact);
}

// In an epilogue, unwind data still place a popped register in its slot, which is now below the stack
// pointer. perf's copy of a stack begins above that, but the register has its value back.
static void keep_popped_registers(struct machine *machine) {
    const uint64_t *leaf = machine->snapshot->registers;
    for (uint32_t saved = machine->saved; saved; saved &= saved - 1) {
        unsigned number = (unsigned)__builtin_ctz(saved);
        uint64_t slot = machine->registers[number], word;
        if (leaf[ARCH_REGISTER_SP] - 1 - slot < ARCH_RED_ZONE_BYTES && !machine_peek(machine, slot, &word))
            machine_set(machine, number, leaf[number], false);
    }
}

static enum unwind_end walk(struct unwinder *unwinder, const struct address_space *space,
                            struct machine *machine) {
    unsigned switches = 0;
    for (bool exact = true;;) {
        uint64_t pc = machine->registers[ARCH_REGISTER_PC],
                 stack_pointer = machine->registers[ARCH_REGISTER_SP];
        const struct rule *rule = add_frame(unwinder, space, machine, exact);
        if (rule->kind == RULE_PLANTED) unwinder->stack.frames.count--;
        if (rule->kind == RULE_ROOT || rule->kind == RULE_PLANTED ||
            (rule->kind == RULE_GO && !exact && frame_pointers_end(machine)))
            return UNWIND_COMPLETE;
        if (unwinder->stack.frames.count == MAX_FRAMES) return UNWIND_TOO_DEEP;

        machine->missed = false;
        if (!step(unwinder, rule, machine, exact)) return cause_of_stop(&unwinder->stack, machine);
        if (unwinder->stack.frames.count == 1) keep_popped_registers(machine);
        exact = rule->kind == RULE_SIGNAL || rule->is_injected;
        // A tick that was due together with Go's signal arrives there.
        if (rule->is_at_injection && machine->snapshot->is_timed) unwinder->stack.frames.count--;

        // Coroutine libraries mark the bottom of a stack with a return address that is no address.
        uint64_t caller = machine->registers[ARCH_REGISTER_PC];
        if (!exact && (caller == 0 || caller == MINICORO_BOTTOM)) return UNWIND_COMPLETE;
        if (machine->registers[ARCH_REGISTER_SP] > stack_pointer) continue;
        bool stuck = machine->registers[ARCH_REGISTER_SP] == stack_pointer &&
                     machine->registers[ARCH_REGISTER_PC] == pc;
        if (stuck || ++switches > MAX_STACK_SWITCHES) return UNWIND_NO_RULE;
    }
}

bool unwound_frame_is_at_entry(const struct unwound_frame *frame, bool if_unknown) {
    if (!frame->mapping || !frame->mapping->image) return false;
    const struct image_contents *contents = image_contents(frame->mapping->image);
    uint64_t address = frame->address - frame->mapping->bias;
    const struct frame_range *function = contents ? frame_ranges_find(&contents->ranges, address) : NULL;
    return function ? function->start == address : if_unknown;
}

// When several signals are pending, the kernel sets up all their frames at once. The sample then shows each
// other signal's handler at its first instruction, although that handler has used no time.
static void drop_handlers_not_yet_run(struct unwound_stack *stack, const uint64_t *registers) {
    if (!abi_is_handler_entry(registers)) return;
    struct unwound_frame *leaf = stack->frames.items;
    for (bool has_registers = true; stack->frames.count >= 3 && leaf[1].is_signal_frame;
         has_registers = false) {
        if (!unwound_frame_is_at_entry(leaf, has_registers)) break;
        stack->frames.count -= 2;
        memmove(leaf, leaf + 2, stack->frames.count * sizeof *leaf);
    }
}

// glibc's clone has no unwind data where parent and child part, and its code shows only the parent's way
// back.
static void end_at_new_thread(struct unwound_stack *stack, const uint64_t *registers) {
    if (stack->end != UNWIND_UNKNOWN_CODE || stack->frames.count != 2 || !guess_is_new_thread(registers))
        return;
    const struct unwound_frame *leaf = stack->frames.items;
    const struct image_contents *contents =
        leaf->mapping && leaf->mapping->image ? image_contents(leaf->mapping->image) : NULL;
    if (!contents || frame_ranges_find(&contents->ranges, leaf->address - leaf->mapping->bias)) return;
    stack->frames.count = 1;
    stack->end = UNWIND_COMPLETE;
    stack->met_unknown_code = false;
}

const struct unwound_stack *unwinder_walk(struct unwinder *unwinder, const struct address_space *space,
                                          const struct snapshot *snapshot) {
    struct unwound_stack *stack = &unwinder->stack;
    struct machine machine = {.snapshot = snapshot};
    memcpy(machine.registers, snapshot->registers, sizeof machine.registers);
    unwinder->guesser.space = space;
    unwinder->guesser.time_ns = snapshot->time_ns;
    unwinder->walk++;
    stack->frames.count = 0;
    stack->met_unknown_code = false;
    unwinder->may_have_skipped = false;
    stack->end = walk(unwinder, space, &machine);
    end_at_new_thread(stack, snapshot->registers);
    if (stack->end == UNWIND_COMPLETE && unwinder->may_have_skipped) stack->end = UNWIND_GUESSED;
    stack->missing_address = stack->end == UNWIND_STACK_CUT ? machine.missed_address : 0;
    if (snapshot->is_timed) drop_handlers_not_yet_run(stack, snapshot->registers);
    return stack;
}
