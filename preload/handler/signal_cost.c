#include "handler/signal_cost.h"

#include "arch/context.h"

// A sample gives up one such part of what is due, so that all code bears it alike; and no more than a
// delivery can take, in case the ticks are in step with the signals.
enum {
    WITHHELD_PART = 128,
    MAX_WITHHELD_NS = 50 * 1000,
    MAX_DUE_NS = 16 * 1000 * 1000,
    MAX_UNEXPLAINED_NS = 100 * 1000 * 1000
};

enum { MAX_DEAD_NS = 40 * 1000, DEAD_TIME_CREEP_NS = 50 };

static uint16_t place_of(const ucontext_t *context) {
    uint64_t registers[ARCH_REGISTER_COUNT];
    context_copy_registers(context, registers);
    return (uint16_t)wire_hash(0, registers, sizeof registers);
}

static uint64_t least(uint64_t left, uint64_t right) { return left < right ? left : right; }

// It follows the shortest gaps between signals, except those of a signal that has waited for the handler.
uint32_t signal_cost_dead_time_ns(uint32_t gap_ns, const ucontext_t *context) {
    struct signal_cost *cost = &thread.fine.cost;
    if (!cost->dead_ns) cost->dead_ns = MAX_DEAD_NS;
    if (signal_cost_is_delivery(context)) return 0;
    cost->dead_ns =
        (uint16_t)(gap_ns < cost->dead_ns ? (cost->dead_ns + gap_ns + 1) / 2
                                          : least(cost->dead_ns + DEAD_TIME_CREEP_NS, MAX_DEAD_NS));
    return cost->dead_ns;
}

bool signal_cost_take_sample(uint64_t weight_ns, const ucontext_t *context) {
    struct signal_cost *cost = &thread.fine.cost;
    cost->last_place = place_of(context);
    if (cost->due_ns < weight_ns) return false;
    cost->due_ns -= (uint32_t)weight_ns;
    return true;
}

uint64_t signal_cost_withhold(uint64_t weight_ns, const ucontext_t *context) {
    struct signal_cost *cost = &thread.fine.cost;
    cost->last_place = place_of(context);
    uint32_t part_ns = (uint32_t)least(cost->due_ns / WITHHELD_PART, least(weight_ns / 2, MAX_WITHHELD_NS));
    cost->due_ns -= part_ns;
    cost->withheld_ns += part_ns;
    return part_ns;
}

bool signal_cost_is_delivery(const ucontext_t *context) {
    return place_of(context) == thread.fine.cost.last_place;
}

// Expiries that were lost during a delivery may have gone to other ticks already. So what falls due is the
// ticks' kernel time beyond all that has been handed out, up to twice this tick's.
void signal_cost_count_tick(uint64_t weight_ns, uint64_t taken_ns, bool is_delivery) {
    struct signal_cost *cost = &thread.fine.cost;
    int64_t unexplained_ns = cost->unexplained_ns + (int64_t)weight_ns - (int64_t)taken_ns;
    if (is_delivery && unexplained_ns > 0) {
        uint64_t more_ns = least(least((uint64_t)unexplained_ns, 2 * weight_ns), MAX_DUE_NS - cost->due_ns);
        cost->due_ns += (uint32_t)more_ns;
        unexplained_ns -= (int64_t)more_ns;
    }
    cost->unexplained_ns = (int32_t)(unexplained_ns > MAX_UNEXPLAINED_NS    ? MAX_UNEXPLAINED_NS
                                     : unexplained_ns < -MAX_UNEXPLAINED_NS ? -MAX_UNEXPLAINED_NS
                                                                            : unexplained_ns);
}

uint64_t signal_cost_collect(void) {
    struct signal_cost *cost = &thread.fine.cost;
    uint32_t withheld_ns = cost->withheld_ns;
    cost->withheld_ns = 0;
    return withheld_ns;
}
