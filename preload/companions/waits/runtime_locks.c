#include "companions/waits/runtime_locks.h"

#include "common/bare/slot.h"
#include "companions/waits/contention.h"
#include "companions/waits/gil_holders.h"
#include "companions/waits/sums.h"

enum { SLEEPER_BITS = 10 };

// The conditions on which threads now wait for a plain lock. Of two that share an entry, one finds no holder.
static struct sleeper { _Atomic uintptr_t condition, lock; } sleepers[1 << SLEEPER_BITS];

// A thread that wants the GIL wakes every 5 ms to ask for it. All of that is one wait, which lies here.
static _Thread_local struct wait gil_wait;

static struct sleeper *sleeper_of(uintptr_t condition) {
    return &sleepers[slot_of_key(condition, SLEEPER_BITS)];
}

const struct host_lock_finder *runtime_locks_identify(struct wait *wait, const struct host_wait *call) {
    for (enum runtime_id runtime = 0; runtime < RUNTIME_COUNT; runtime++) {
        const struct host_lock_finder *finder = host->lock_finders[runtime];
        struct host_lock lock = finder ? finder->find(call) : (struct host_lock){0};
        if (!lock.id) continue;
        wait->object = lock.id;
        if (lock.kind == HOST_LOCK_UNKNOWN) return finder;
        wait->call_site = wire_call_site_as(
            lock.kind == HOST_LOCK_GIL ? WIRE_CALL_gil_wait : WIRE_CALL_lock_wait, wait->call_site);
        wait->traits = WAIT_IS_BUSY | WAIT_HAS_HOLDER | WAIT_IS_PART;
        wait->holder_tid = 0;
        return finder;
    }
    return NULL;
}

static bool is_for_gil(const struct wait *wait) {
    return wire_call_of(wait->call_site) == WIRE_CALL_gil_wait;
}

static void end_gil_wait(void) {
    struct wait ended = gil_wait;
    gil_wait = (struct wait){0};
    wait_end(&ended);
}

void runtime_locks_begin_wait(struct wait *wait, const struct host_wait *call) {
    if (!is_for_gil(wait)) {
        wait_begin(wait);
        struct sleeper *sleeper = sleeper_of(call->condition);
        sleeper->lock = wait->object;
        sleeper->condition = call->condition;
    } else if (gil_wait.object != wait->object) {
        end_gil_wait();
        gil_wait = *wait;
        wait_begin(&gil_wait);
    }
}

void runtime_locks_end_wait(const struct wait *wait, const struct host_wait *call,
                            const struct host_lock_finder *finder) {
    bool goes_on = finder->after_wait && finder->after_wait(call, wait->object);
    if (!is_for_gil(wait)) {
        uintptr_t condition = call->condition;
        atomic_compare_exchange_strong(&sleeper_of(condition)->condition, &condition, 0);
        wait_end(wait);
    } else if (!goes_on) {
        end_gil_wait();
    }
}

uintptr_t runtime_locks_on_signal(uintptr_t condition, uintptr_t caller) {
    for (enum runtime_id runtime = 0; runtime < RUNTIME_COUNT; runtime++) {
        const struct host_lock_finder *finder = host->lock_finders[runtime];
        if (finder && finder->on_signal)
            gil_holders_set_held(finder->on_signal(condition, caller, gil_holders_held()));
    }
    const struct sleeper *sleeper = sleeper_of(condition);
    uintptr_t lock = sleeper->condition == condition ? sleeper->lock : 0;
    return lock && contention_has_waiters(lock) ? lock : 0;
}

// Python's finalisation ends threads in the middle of that wait.
void runtime_locks_on_thread_end(void) { end_gil_wait(); }
