#include "companions/waits/contention.h"

#include "common/bare/bytes.h"

struct contention contention_table[1 << CONTENTION_BITS];

static _Atomic bool are_used;

// Rises for ever, and wraps after three days.
static uint64_t all_waiting(uint64_t balance, uint64_t now_ns) {
    uint16_t waiters = (uint16_t)balance;
    return balance - waiters + (waiters * now_ns << CONTENTION_COUNT_BITS);
}

bool contention_enter(uintptr_t object, uint64_t now_ns) {
    struct contention *entry = contention_of(object);
    if (entry->object != object) {
        if ((uint16_t)entry->balance) return false;
        entry->object = object;
        entry->blamed = entry->balance;
        are_used = true;
    }
    entry->balance += 1 - (now_ns << CONTENTION_COUNT_BITS);
    return true;
}

void contention_leave(uintptr_t object, uint64_t now_ns, bool was_released) {
    struct contention *entry = contention_of(object);
    uint64_t change = (now_ns << CONTENTION_COUNT_BITS) - 1;
    uint64_t balance = atomic_fetch_add(&entry->balance, change) + change;
    if (was_released && !(uint16_t)balance) entry->blamed = balance;
}

// A thread that was slow to come here with its time may find that others are ahead.
uint64_t contention_take_blame(uintptr_t object, uint64_t now_ns) {
    struct contention *entry = contention_of(object);
    uint64_t waiting = all_waiting(entry->balance, now_ns), blamed = entry->blamed;
    if ((int64_t)(waiting - blamed) <= 0 || !atomic_compare_exchange_strong(&entry->blamed, &blamed, waiting))
        return 0;
    return (waiting - blamed) >> CONTENTION_COUNT_BITS;
}

void contention_on_fork_in_child(void) {
    for (size_t index = 0; are_used && index < COUNT_OF(contention_table); index++)
        contention_table[index].object = contention_table[index].balance = contention_table[index].blamed = 0;
    are_used = false;
}
