// Who is waiting for which lock right now, so that the thread that releases it can take the blame.
#ifndef TICKPROF_COMPANIONS_WAITS_CONTENTION_H
#define TICKPROF_COMPANIONS_WAITS_CONTENTION_H

#include "common/bare/slot.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { CONTENTION_BITS = 9, CONTENTION_COUNT_BITS = 16 };

// Of two locks that share one, only the first to be waited for finds its holders.
struct contention {
    _Alignas(32) _Atomic uintptr_t object;
    _Atomic uint64_t balance; // The number of waiters; above it, the ends of all waits less their starts.
    _Atomic uint64_t blamed;  // The part of all waiting that is dealt with, shifted likewise.
};

extern __attribute__((visibility("hidden"))) struct contention contention_table[1 << CONTENTION_BITS];

static inline struct contention *contention_of(uintptr_t object) {
    return &contention_table[slot_of_key(object, CONTENTION_BITS)];
}

// On the path of every unlock.
static inline bool contention_has_waiters(uintptr_t object) {
    struct contention *entry = contention_of(object);
    return __builtin_expect((uint16_t)atomic_load_explicit(&entry->balance, memory_order_relaxed), 0) &&
           entry->object == object;
}

static inline unsigned contention_count_waiters(uintptr_t object) {
    struct contention *entry = contention_of(object);
    return entry->object == object ? (uint16_t)entry->balance : 0;
}

// Whether there are waiters, or were since the blame was last taken.
static inline bool contention_is_unsettled(uintptr_t object) {
    struct contention *entry = contention_of(object);
    return entry->object == object && entry->balance != entry->blamed;
}

// Leave only after true. Where the wait ends because the lock `was_released`, the time since then is nobody's
// fault.
bool contention_enter(uintptr_t object, uint64_t now_ns);
void contention_leave(uintptr_t object, uint64_t now_ns, bool was_released);

// How long all have waited since the last call. Before the release, while they are still there.
uint64_t contention_take_blame(uintptr_t object, uint64_t now_ns);

void contention_on_fork_in_child(void);

#endif
