#include "signals/program_action.h"

// A writer fills a slot of its own and then points at it, so a reader needs no lock.
static struct kernel_action action_slots[16];
static _Atomic unsigned slots_used, current_slot;

struct kernel_action program_action_get(void) {
    return action_slots[current_slot];
}

struct kernel_action program_action_swap(const struct kernel_action *action) {
    unsigned slot = ++slots_used % COUNT_OF(action_slots);
    action_slots[slot] = *action;
    return action_slots[atomic_exchange(&current_slot, slot)];
}

bool program_action_is_handler(void) { return action_is_function(action_slots[current_slot].handler); }
