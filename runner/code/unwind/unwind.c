#include "code/unwind/unwind.h"

#include "arch/abi.h"
#include "base/memory.h"
#include "code/image/contents.h"
#include "code/unwind/arch/guess.h"
#include "code/unwind/rule_cache.h"

enum {
    MAX_FRAMES = 65536,
    SITE_COUNT = 64,
    MAX_STACK_SWITCHES = 16, // Steps that do not move up the stack. More than this is a cycle.
};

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
    unwinder->stack.frames.items[unwinder->stack.frames.count++] = (struct unwound_frame){
        mapping, rule->never_called ? pc : site.address, machine->registers[ARCH_REGISTER_SP],
        rule->kind == RULE_SIGNAL, frame_pointer};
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
    return rule->kind != RULE_MUSL && guess_caller(&unwinder->guesser, machine, rule->kind, exact);
}

static enum unwind_end walk(struct unwinder *unwinder, const struct address_space *space,
                            struct machine *machine) {
    unsigned switches = 0;
    for (bool exact = true;;) {
        uint64_t pc = machine->registers[ARCH_REGISTER_PC],
                 stack_pointer = machine->registers[ARCH_REGISTER_SP];
        const struct rule *rule = add_frame(unwinder, space, machine, exact);
        if (rule->kind == RULE_ROOT || (rule->kind == RULE_GO && !exact && frame_pointers_end(machine)))
            return UNWIND_COMPLETE;
        if (unwinder->stack.frames.count == MAX_FRAMES) return UNWIND_TOO_DEEP;

        machine->missed = false;
        if (!step(unwinder, rule, machine, exact)) return cause_of_stop(&unwinder->stack, machine);
        exact = rule->kind == RULE_SIGNAL;

        // Coroutine libraries mark the bottom of a stack with a return address of zero.
        if (!exact && machine->registers[ARCH_REGISTER_PC] == 0) return UNWIND_COMPLETE;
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
    stack->end = walk(unwinder, space, &machine);
    stack->missing_address = stack->end == UNWIND_STACK_CUT ? machine.missed_address : 0;
    if (snapshot->is_timed) drop_handlers_not_yet_run(stack, snapshot->registers);
    return stack;
}
