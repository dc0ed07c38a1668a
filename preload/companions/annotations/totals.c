#include "companions/annotations/totals.h"

enum {
    MAX_PROBES = 32,
    FREE_SPANS = 2048,              // Of one name, so many instances are all sent...
    NS_PER_SPAN = 10 * 1000 * 1000, // ...and one more for each such period since the first.
};

static size_t probe(uint64_t key, size_t step) {
    return WIRE_TASK_KIND_COUNT + ((key >> 32) + step) % (WIRE_TASK_SLOTS - WIRE_TASK_KIND_COUNT);
}

static bool take_slot(struct wire_pool *pool, size_t index, uint64_t key, enum wire_task_kind kind,
                      const char *domain, const char *name) {
    struct wire_task_slot *slot = &wire_task_slots(pool)[index];
    uint64_t owner = slot->key;
    if (owner || !atomic_compare_exchange_strong(&slot->key, &owner, key)) return owner == key;
    slot->first_ns = host->now_ns();
    slot->name.kind = kind;
    library_copy_text(slot->name.domain, domain, sizeof slot->name.domain);
    library_copy_text(slot->name.name, name, sizeof slot->name.name);
    pool->named_tasks[index / 64] |= UINT64_C(1) << index % 64;
    return true;
}

uint64_t totals_key_of(enum wire_task_kind kind, const char *domain, const char *name) {
    struct wire_pool *pool = library_enter_pool();
    if (!pool) return 0;
    domain = domain ? domain : "";
    name = name ? name : "[no name]";
    uint64_t key = wire_task_key(kind, domain, name);
    size_t step = 0;
    while (step < MAX_PROBES && !take_slot(pool, probe(key, step), key, kind, domain, name)) step++;
    if (step == MAX_PROBES)
        take_slot(pool, kind, key = wire_task_key(kind, "", WIRE_OTHER_TASKS), kind, "", WIRE_OTHER_TASKS);
    host->leave_pool();
    return key;
}

static struct wire_task_slot *find_slot(struct wire_pool *pool, uint64_t key) {
    struct wire_task_slot *slots = wire_task_slots(pool);
    for (size_t step = 0; step < MAX_PROBES; step++)
        if (slots[probe(key, step)].key == key) return &slots[probe(key, step)];
    for (size_t kind = 0; kind < WIRE_TASK_KIND_COUNT; kind++)
        if (slots[kind].key == key) return &slots[kind];
    pool->dropped_tasks++; // The process has changed its user, and so its pool.
    return NULL;
}

static void raise_to(_Atomic uint64_t *most, uint64_t value) {
    for (uint64_t seen = *most; seen < value && !atomic_compare_exchange_weak(most, &seen, value);) continue;
}

// Past its allowance, one instance in `weight` is sent. They are picked by a hash, so that no rhythm of the
// program's can bias them.
static void count_instance(struct wire_task_slot *slot, uint64_t key, uint64_t start_ns, uint64_t duration_ns,
                           double value) {
    uint64_t count = slot->count++, first_ns = slot->first_ns;
    uint64_t allowance = FREE_SPANS + (start_ns > first_ns ? start_ns - first_ns : 0) / NS_PER_SPAN;
    uint64_t weight = count < allowance ? 1 : 1 + count / allowance;
    if (weight > 1 && (wire_hash(key, &count, sizeof count) >> 16) % weight) return;
    struct wire_span *span = host->claim_detail(WIRE_SPAN, sizeof *span);
    if (!span) return;
    *span = (struct wire_span){span->record, key, start_ns, duration_ns, weight, value};
    host->publish(&span->record);
}

void totals_add(uint64_t key, uint64_t start_ns, uint64_t end_ns) {
    struct wire_pool *pool = key && start_ns <= end_ns ? library_enter_pool() : NULL;
    if (!pool) return;
    struct wire_task_slot *slot = pool->pause == WIRE_PAUSED ? NULL : find_slot(pool, key);
    if (slot) {
        uint64_t duration_ns = end_ns - start_ns;
        slot->elapsed_ns += duration_ns;
        raise_to(&slot->min_complement, ~duration_ns);
        raise_to(&slot->max_ns, duration_ns);
        count_instance(slot, key, start_ns, duration_ns, 0);
    }
    host->leave_pool();
}

void totals_add_instant(uint64_t key) {
    uint64_t now_ns = key ? host->now_ns() : 0;
    totals_add(key, now_ns, now_ns);
}

void totals_change_counter(uint64_t key, double amount, bool is_relative) {
    struct wire_pool *pool = key && __builtin_isfinite(amount) ? library_enter_pool() : NULL;
    if (!pool) return;
    struct wire_task_slot *slot = find_slot(pool, key);
    if (slot) {
        double old = slot->value, value;
        do value = is_relative ? old + amount : amount;
        while (!atomic_compare_exchange_weak(&slot->value, &old, value));
        if (pool->pause != WIRE_PAUSED) count_instance(slot, key, host->now_ns(), 0, value);
    }
    host->leave_pool();
}

void totals_count_dropped(void) {
    struct wire_pool *pool = library_enter_pool();
    if (!pool) return;
    pool->dropped_tasks++;
    host->leave_pool();
}
