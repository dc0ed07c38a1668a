#include "companions/waits/gil_holders.h"

#include "companions/waits/contention.h"
#include "companions/waits/sums.h"

// Blame that has no stack yet. Only the GIL's holder and that thread's signal handler touch it.
struct debt {
    _Atomic uintptr_t gil;
    _Atomic uint64_t waited_ns, held_ns;
};

static struct debt debts[1 << CONTENTION_BITS]; // Parallel to contention_table.
static _Atomic bool are_used;
static _Thread_local volatile uintptr_t held;

// Brings it up to date. NULL if nobody waits.
static struct debt *accrue(uintptr_t gil) {
    unsigned waiters = gil ? contention_count_waiters(gil) : 0;
    if (!waiters) return NULL;
    struct debt *debt = &debts[contention_of(gil) - contention_table];
    if (debt->gil != gil) {
        debt->waited_ns = debt->held_ns = 0;
        debt->gil = gil;
        are_used = true;
    }
    uint64_t waited_ns = contention_take_blame(gil, host->now_ns());
    debt->waited_ns += waited_ns;
    debt->held_ns += waited_ns / waiters;
    return debt;
}

uintptr_t gil_holders_held(void) { return held; }

// While the GIL lay free, others waited only for the scheduler.
void gil_holders_set_held(uintptr_t gil) {
    if (gil == held) return;
    accrue(held);
    if (gil && contention_is_unsettled(gil)) contention_take_blame(gil, host->now_ns());
    held = gil;
}

static uint64_t take(_Atomic uint64_t *amount, uint64_t most) {
    uint64_t all = atomic_exchange(amount, 0);
    if (all <= most) return all;
    *amount += all - most;
    return most;
}

static struct wire_wait_sum settle(struct debt *debt, uint32_t call_site, uint64_t longest_ns,
                                   uint64_t now_ns) {
    uint64_t waiters = contention_count_waiters(debt->gil);
    uint64_t waited_ns = take(&debt->waited_ns, longest_ns == UINT64_MAX ? longest_ns : longest_ns * waiters);
    uint64_t held_ns = take(&debt->held_ns, longest_ns);
    return (struct wire_wait_sum){.call_site = call_site,
                                  .count = 1,
                                  .object = debt->gil,
                                  .first_ns = now_ns,
                                  .last_ns = now_ns,
                                  .elapsed_ns = waited_ns,
                                  .longest_ns = held_ns < waited_ns ? held_ns : waited_ns};
}

void gil_holders_after_tick(void) {
    struct debt *debt = accrue(held);
    if (!debt) return;
    struct wire_wait_sum blame = settle(debt, WIRE_CALL_gil_tick, UINT64_MAX, host->now_ns());
    if (!blame.elapsed_ns || sums_send_bare(&blame)) return;
    debt->waited_ns += blame.elapsed_ns;
    debt->held_ns += blame.longest_ns;
}

struct wire_wait_sum gil_holders_blame_wait(uint32_t call_site, uint64_t off_cpu_ns, uint64_t now_ns) {
    struct debt *debt = accrue(held);
    return debt ? settle(debt, wire_call_site_as(WIRE_CALL_gil_hold, call_site), off_cpu_ns, now_ns)
                : (struct wire_wait_sum){0};
}

void gil_holders_on_fork_in_child(void) {
    for (size_t index = 0; are_used && index < 1 << CONTENTION_BITS; index++) debts[index].gil = 0;
    are_used = false;
}
