#include "code/unwind/rule.h"

static inline bool evaluate(const struct location *location, struct machine *machine, uint64_t cfa,
                            uint64_t *value) {
    *value = cfa;
    if (location->base != BASE_CFA && !machine_get(machine, location->base, value)) return false;
    *value += location->offset;
    return true;
}

static inline bool apply_plain(const struct rule *rule, struct machine *machine) {
    uint64_t cfa, values[ARCH_REGISTER_COUNT];
    if (!evaluate(&rule->cfa, machine, 0, &cfa)) return false;
    if (rule->is_cfa_saved && !machine_read(machine, cfa, &cfa)) return false;
    for (size_t i = 0; i < rule->count; i++)
        if (!evaluate(&rule->locations[i], machine, cfa, &values[i])) return false;
    machine_set(machine, ARCH_REGISTER_SP, cfa, false);
    for (size_t i = 0; i < rule->count; i++)
        machine_set(machine, rule->locations[i].target, values[i], rule->locations[i].is_address);
    return true;
}

static inline bool load(struct machine *machine, unsigned number) {
    uint64_t value;
    if (!machine_get(machine, number, &value)) return false;
    machine_set(machine, number, value, false);
    return true;
}

bool rule_apply(const struct rule *rule, struct machine *machine) {
    bool has_moved = rule->is_plain
                         ? apply_plain(rule, machine)
                         : rule->row && libunwind_step(rule->row, machine, rule->is_stack_pointer_saved);
    return has_moved && load(machine, ARCH_REGISTER_PC) && load(machine, ARCH_REGISTER_SP);
}
