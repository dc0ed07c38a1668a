#include "companions/waits/contests.h"

#include "common/bare/bytes.h"

struct contest contests[1 << CONTEST_BITS];

static _Atomic bool are_used;

// Rises for ever, and wraps after three days.
static uint64_t all_waiting(uint64_t balance, uint64_t now_ns) {
    uint16_t waiters = (uint16_t)balance;
    return balance - waiters + (waiters * now_ns << CONTEST_COUNT_BITS);
}

bool contest_enter(uintptr_t object, uint64_t now_ns) {
    struct contest *contest = contest_of(object);
    if (contest->object != object) {
        if ((uint16_t)contest->balance) return false;
        contest->object = object;
        are_used = true;
    }
    contest->balance += 1 - (now_ns << CONTEST_COUNT_BITS);
    return true;
}

// The time from a release until the last waiter runs is nobody's fault.
void contest_leave(uintptr_t object, uint64_t now_ns) {
    struct contest *contest = contest_of(object);
    uint64_t change = (now_ns << CONTEST_COUNT_BITS) - 1;
    uint64_t balance = atomic_fetch_add(&contest->balance, change) + change;
    if (!(uint16_t)balance) contest->blamed = balance;
}

// A thread that was slow to come here with its time may find that others are ahead.
uint64_t contest_take_blame(uintptr_t object, uint64_t now_ns) {
    struct contest *contest = contest_of(object);
    uint64_t waiting = all_waiting(contest->balance, now_ns), blamed = contest->blamed;
    if ((int64_t)(waiting - blamed) <= 0 ||
        !atomic_compare_exchange_strong(&contest->blamed, &blamed, waiting))
        return 0;
    return (waiting - blamed) >> CONTEST_COUNT_BITS;
}

void contests_on_fork_in_child(void) {
    for (size_t index = 0; are_used && index < COUNT_OF(contests); index++)
        contests[index].object = contests[index].balance = contests[index].blamed = 0;
    are_used = false;
}
