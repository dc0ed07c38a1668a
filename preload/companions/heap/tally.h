// A thread's exact counts of bytes and calls, which lie in the heap's table (wire/heap_table.h).
#ifndef TICKPROF_COMPANIONS_HEAP_TALLY_H
#define TICKPROF_COMPANIONS_HEAP_TALLY_H

#include "companions/heap/strata.h"
#include "host.h"

// All that a thread needs to count and sample. It outlives the thread, and goes to a later one.
struct tally {
    struct wire_heap_slot *slot;
    struct wire_heap_table *table; // That the slot is in.
    uint64_t seal;
    _Atomic bool is_taken;
    struct strata strata;
};

static inline bool tally_is_open(const struct wire_heap_slot *slot) {
    return *(const uint8_t *)&slot->gate == WIRE_GATE_OPEN;
}

// For sizes below STRATA_LARGE_BYTES, and with `tally_mark` whenever a countdown ends.
static inline void tally_count_small(struct wire_heap_slot *slot, size_t size) {
    *(uint64_t *)&slot->packed += strata_opaque((size << 32) + 1);
}
void tally_mark(struct wire_heap_slot *slot);

// For any size, on any thread.
void tally_count(struct wire_heap_slot *slot, size_t size);

// NULL without memory.
struct tally *tally_take(void);
void tally_give_back(struct tally *tally);

// The calling thread's slot in that table, and the one that its program's threads share. NULL where all are
// taken.
struct wire_heap_slot *tally_slot(struct tally *tally, struct wire_heap_table *table);
struct wire_heap_slot *tally_program_slot(struct wire_heap_table *table);

// WIRE_GATE_OPEN or WIRE_GATE_PAUSED, or WIRE_GATE_UNKNOWN once collection is over. The slot may be NULL.
enum wire_gate tally_look_at_gate(struct wire_heap_slot *slot);

void tally_on_fork_in_child(void);

#endif
