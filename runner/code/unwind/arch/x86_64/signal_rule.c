#include "code/unwind/arch/derive.h"

#include "arch/x86_64/registers.h"

#include <ucontext.h>

// Once the handler has returned, the stack pointer points at the context that the kernel saved.
void derive_signal_rule(struct rule *rule) {
    static const uint8_t places[ARCH_REGISTER_COUNT] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                                        REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                                        REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    rule->kind = RULE_SIGNAL;
    rule->never_called = rule->is_plain = true;
    rule->cfa.base = REGISTER_RSP;
    for (unsigned number = 0; number < ARCH_REGISTER_COUNT; number++) {
        struct location *location = &rule->locations[rule->count++];
        location->target = (uint8_t)number;
        location->base = BASE_CFA;
        location->is_address = true;
        location->offset = offsetof(ucontext_t, uc_mcontext.gregs) + places[number] * sizeof(greg_t);
    }
}
