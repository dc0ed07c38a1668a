#include "code/unwind/arch/fixed_rules.h"

#include "code/unwind/arch/x86_64/frame_state.h"

#include <ucontext.h>

// Writes field by field: rules are compared as bytes, so padding must stay zero.
static void add_saved(struct rule *rule, unsigned number, int64_t offset) {
    struct location *location = &rule->locations[rule->count++];
    location->target = (uint8_t)number;
    location->base = BASE_CFA;
    location->is_address = true;
    location->offset = (uint64_t)offset;
}

// Once the handler has returned, the stack pointer points at the context that the kernel saved.
void fixed_rule_of_signal_frame(struct rule *rule) {
    static const uint8_t places[ARCH_REGISTER_COUNT] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                                        REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                                        REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    rule->kind = RULE_SIGNAL;
    rule->never_called = rule->is_plain = true;
    rule->cfa.base = REGISTER_RSP;
    for (unsigned number = 0; number < ARCH_REGISTER_COUNT; number++)
        add_saved(rule, number,
                  (int64_t)(offsetof(ucontext_t, uc_mcontext.gregs) + places[number] * sizeof(greg_t)));
}

// Every frame of Go's has the caller's rbp at its top.
void fixed_rule_of_go_frame(struct rule *rule, uint32_t size) {
    rule->kind = RULE_CALL;
    rule->is_plain = true;
    rule->cfa.base = REGISTER_RSP;
    rule->cfa.offset = (uint64_t)size + WORD;
    add_saved(rule, REGISTER_PC, -WORD);
    if (size) add_saved(rule, REGISTER_RBP, -WORD - WORD);
}

void fixed_rule_of_frame_pointer(struct rule *rule) {
    rule->is_derived = rule->is_plain = true;
    rule->lost = CALLEE_SAVED & ~(1U << REGISTER_RBP);
    rule->cfa.base = REGISTER_RBP;
    rule->cfa.offset = WORD + WORD;
    add_saved(rule, REGISTER_PC, -WORD);
    add_saved(rule, REGISTER_RBP, -WORD - WORD);
}
