// The table through which threads and the runner agree on fine clocks. It is a part of the pool.
//
// A fine clock is a perf event of the runner's that sends one thread the signal of that thread's timer, off
// the tick. Each has a slot. Whoever wants a clock fills a free slot: the thread, under an interval below the
// tick, and otherwise the runner. The runner opens a clock only after it has seen the slot and then the
// thread's timer. A thread deletes its timer, then gives up its slots, and may wait until they are free. So
// no clock is left that the thread does not know of.
//
// Under --event page-faults, a thread of a language runtime asks for an escort too. That is such an event
// with a slot of its own, whose signal follows some of the thread's page faults rather than a time.
#ifndef TICKPROF_WIRE_FINE_H
#define TICKPROF_WIRE_FINE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { WIRE_FINE_SLOTS = 4096 };

// Only the runner makes a slot open or free.
enum wire_fine_phase {
    WIRE_FINE_FREE,
    WIRE_FINE_FILLING,
    WIRE_FINE_ASKED,
    WIRE_FINE_OPEN,
    WIRE_FINE_GIVEN_UP
};
enum { WIRE_FINE_PHASE_BITS = 3 };

struct wire_fine_request {
    uint64_t process_id;
    uint32_t pid_namespace; // Its inode, or zero where the thread cannot tell.
    int32_t pid;
    uint32_t period_ns;    // The runner may lengthen it before it opens the slot.
    uint16_t is_escort;    // Then it has no period.
    uint16_t is_staggered; // It has several timers, and the period is their mean. The runner may clear this.
};

struct wire_fine_slot {
    _Atomic uint32_t state; // A futex. It holds the tid too, so that nobody changes the next owner's.

    // Real-time signals queue, so of those the runner grants only so many more than the thread has taken.
    _Atomic uint32_t taken, granted, ring_at;
    uint32_t signal_ns; // The thread's own: when a staggered clock's last signal came, modulo 2^32.
    struct wire_fine_request request;
};

struct wire_fine_table {
    _Atomic uint32_t bell;        // A futex, on which the runner sleeps.
    _Atomic uint32_t used;        // No later slot has ever been claimed.
    _Atomic uint32_t crowded_out; // Threads that have found no slot. The runner takes the count.
    struct wire_fine_slot slots[WIRE_FINE_SLOTS];
};

// The si_fd of an escort's signals.
static inline int wire_escort_label(int fine_label) { return fine_label + 1; }

static inline uint32_t wire_fine_state(int tid, enum wire_fine_phase phase) {
    return (uint32_t)tid << WIRE_FINE_PHASE_BITS | phase;
}

static inline int wire_fine_tid(uint32_t state) { return (int)(state >> WIRE_FINE_PHASE_BITS); }
static inline uint32_t wire_fine_phase(uint32_t state) { return state % (1 << WIRE_FINE_PHASE_BITS); }

static inline size_t wire_fine_used(const struct wire_fine_table *table) {
    uint32_t used = table->used;
    return used < WIRE_FINE_SLOTS ? used : WIRE_FINE_SLOTS;
}

// Returns the slot, or NULL where none is free.
static inline struct wire_fine_slot *wire_fine_ask(struct wire_fine_table *table, int tid,
                                                   const struct wire_fine_request *request) {
    for (uint32_t index = 0; index < WIRE_FINE_SLOTS; index++) {
        struct wire_fine_slot *slot = &table->slots[index];
        uint32_t free = WIRE_FINE_FREE;
        if (slot->state || !atomic_compare_exchange_strong(&slot->state, &free, WIRE_FINE_FILLING)) continue;
        for (uint32_t used = table->used;
             used <= index && !atomic_compare_exchange_weak(&table->used, &used, index + 1);) {
        }
        slot->request = *request;
        slot->state = wire_fine_state(tid, WIRE_FINE_ASKED);
        return slot;
    }
    return NULL;
}

#endif
