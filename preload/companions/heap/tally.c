#include "companions/heap/tally.h"

#include "companions/heap/own_memory.h"

_Static_assert((uint64_t)STRATA_COUNT *STRATA_LARGE_BYTES < UINT32_MAX, "the marks are never far behind");

static struct tally *_Atomic tallies[WIRE_HEAP_SLOTS];
static _Atomic size_t tally_total;

static struct wire_heap_slot *_Atomic program_slot;

void tally_mark(struct wire_heap_slot *slot) {
    struct wire_heap_counts counts = wire_unpack_counts(slot);
    __atomic_store_n(&slot->marks.bytes, counts.bytes, __ATOMIC_RELEASE);
    __atomic_store_n(&slot->marks.calls, counts.calls, __ATOMIC_RELEASE);
}

void tally_count(struct wire_heap_slot *slot, size_t size) {
    __atomic_fetch_add(&slot->others.bytes, size, __ATOMIC_RELAXED);
    __atomic_fetch_add(&slot->others.calls, 1, __ATOMIC_RELAXED);
}

// A used one goes on in its windows, so many short threads are sampled like one long one.
struct tally *tally_take(void) {
    for (size_t index = 0; index < tally_total && index < WIRE_HEAP_SLOTS; index++) {
        struct tally *used = tallies[index];
        if (used && !used->is_taken && !atomic_exchange(&used->is_taken, true)) return used;
    }
    struct tally *made = tally_total < WIRE_HEAP_SLOTS ? own_memory_map(sizeof *made) : NULL;
    if (!made) return NULL;
    strata_prepare(&made->strata);
    made->is_taken = true;
    size_t index = tally_total++;
    if (index < WIRE_HEAP_SLOTS) tallies[index] = made;
    return made;
}

static bool has_slot(const struct tally *tally, const struct wire_heap_table *table) {
    return table && tally->table == table && tally->slot->seal == tally->seal && !tally->slot->is_ended;
}

void tally_give_back(struct tally *tally) {
    if (has_slot(tally, *ledger_host->heap_table) && tally->slot != program_slot)
        wire_end_heap_slot(tally->slot);
    tally->table = NULL;
    tally->is_taken = false;
}

// A program that has had a slot goes on counting while its pool is closed for a moment.
static struct wire_heap_slot *claim(struct wire_heap_table *table, int tid) {
    if (program_slot ? ledger_host->has_ended() : !ledger_host->is_sampled()) return NULL;
    return wire_claim_heap_slot(table, ledger_host->process_id(), ledger_host->now_ns(), tid);
}

struct wire_heap_slot *tally_slot(struct tally *tally, struct wire_heap_table *table) {
    if (has_slot(tally, table)) return tally->slot;
    // The program's comes first: without it, a lost free could not be told of.
    struct wire_heap_slot *slot = tally_program_slot(table);
    if (slot && ledger_host->tid() != ledger_host->pid()) slot = claim(table, ledger_host->tid());
    if (!slot) return NULL;
    tally->seal = slot->seal;
    tally->slot = slot;
    tally->table = table;
    return slot;
}

struct wire_heap_slot *tally_program_slot(struct wire_heap_table *table) {
    struct wire_heap_slot *old = program_slot;
    if (old >= table->slots && old < table->slots + WIRE_HEAP_SLOTS && !old->is_ended &&
        old->process_id == ledger_host->process_id())
        return old;
    struct wire_heap_slot *slot = claim(table, ledger_host->pid());
    if (!slot || atomic_compare_exchange_strong(&program_slot, &old, slot)) return slot;
    wire_end_heap_slot(slot);
    return old;
}

// The store may undo the reset by one who has just changed the pause, so it is followed by a second look.
enum wire_gate tally_look_at_gate(struct wire_heap_slot *slot) {
    uint8_t gate = slot ? slot->gate : WIRE_GATE_UNKNOWN;
    if (gate == WIRE_GATE_OPEN || gate == WIRE_GATE_PAUSED) return gate;
    const struct wire_pool *pool = ledger_host->enter_pool();
    if (!pool) return ledger_host->has_ended() ? WIRE_GATE_UNKNOWN : WIRE_GATE_OPEN;
    uint64_t pause = pool->pause;
    gate = pause == WIRE_PAUSED ? WIRE_GATE_PAUSED : WIRE_GATE_OPEN;
    if (slot) slot->gate = gate;
    if (slot && pool->pause != pause) slot->gate = WIRE_GATE_UNKNOWN;
    ledger_host->leave_pool();
    return gate;
}

void tally_on_fork_in_child(void) {
    program_slot = NULL;
    for (size_t index = 0; index < tally_total && index < WIRE_HEAP_SLOTS; index++)
        if (tallies[index]) own_memory_clear(tallies[index], sizeof(struct tally));
}
