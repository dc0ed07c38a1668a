// No table says where a GIL is, and a stripped interpreter has no take_gil. So it is known by its shape, at
// the first wait for it.
#include "runtimes/python/guest/locks.h"

#include "common/bare/extent.h"
#include "common/bare/slot.h"

#include <pthread.h>

// CPython's _gil_runtime_state, the same since 3.7 but for a word before it in free-threaded builds.
struct gil {
    uint64_t interval_us;
    uintptr_t last_holder;
    int32_t is_locked;
    uint64_t switch_count;
    pthread_cond_t dropped; // Each drop signals it. Waiters wake after `interval_us` to ask for one.
    pthread_mutex_t mutex;
    pthread_cond_t taken; // Each taking signals it. A thread that was asked to drop waits for that.
    pthread_mutex_t taken_mutex;
};

#define GIL_OF(member, address) ((address)-offsetof(struct gil, member))

enum { KNOWN_BITS = 8, NEARBY_FRAMES = 2048 };

static const struct host *host;
static struct range code;
static _Atomic uintptr_t known_gils[1 << KNOWN_BITS];

static _Atomic uintptr_t *entry_of(uintptr_t gil) { return &known_gils[slot_of_key(gil, KNOWN_BITS)]; }

static bool is_known(uintptr_t gil) { return *entry_of(gil) == gil; }

// An application that has the interpreter linked in may have such a pair of its own, with anything before it.
static bool is_taken_gil(uintptr_t address) {
    const struct gil *gil = (const struct gil *)address;
    if (page_start(address) != page_start((uintptr_t)&gil->dropped) &&
        host->memory->compare(host->memory, (uintptr_t)&gil->interval_us, 0) == TARGET_UNREADABLE)
        return false;
    return gil->is_locked == 1 && gil->interval_us <= UINT32_MAX && gil->last_holder > UINT16_MAX &&
           gil->last_holder % sizeof(uintptr_t) == 0 && gil->switch_count && gil->switch_count >> 40 == 0;
}

static uintptr_t find_gil(const struct host_wait *wait) {
    uintptr_t gil = GIL_OF(mutex, wait->mutex);
    if (is_known(gil)) return gil;
    if (is_known(GIL_OF(taken_mutex, wait->mutex))) return GIL_OF(taken_mutex, wait->mutex);
    if (!wait->has_deadline || GIL_OF(dropped, wait->condition) != gil || !is_taken_gil(gil)) return 0;
    *entry_of(gil) = gil;
    return gil;
}

// From 3.13 a thread parks on a semaphore on its own stack, right behind the address that it waits for. Only
// the stack tells whether that is a lock, or an event or a queue.
static uintptr_t find_parked_address(uintptr_t semaphore) {
    bool is_on_stack = semaphore - (uintptr_t)__builtin_frame_address(0) < NEARBY_FRAMES;
    return is_on_stack ? ((const uintptr_t *)semaphore)[-1] : 0;
}

static struct host_lock find(const struct host_wait *wait) {
    if (!range_holds(code, wait->caller)) return (struct host_lock){0};
    return wait->semaphore ? (struct host_lock){find_parked_address(wait->semaphore), HOST_LOCK_UNKNOWN}
                           : (struct host_lock){find_gil(wait), HOST_LOCK_GIL};
}

// The thread has the mutex again, so take_gil will see the same.
static bool after_wait(const struct host_wait *wait, uintptr_t gil) {
    return GIL_OF(dropped, wait->condition) == gil && ((const struct gil *)gil)->is_locked == 1;
}

static uintptr_t on_signal(uintptr_t condition, uintptr_t caller, uintptr_t held) {
    if (!range_holds(code, caller)) return held;
    if (GIL_OF(dropped, condition) == held || is_known(GIL_OF(dropped, condition))) return 0;
    return held && is_known(held) ? held : GIL_OF(taken, condition);
}

void python_locks_attach(const struct host *given, const struct dl_phdr_info *module) {
    static const struct host_lock_finder finder = {find, after_wait, on_signal};
    host = given;
    code = extent_of(module);
    host->lock_finders[RUNTIME_python] = &finder;
}

void python_locks_detach(void) {
    host->lock_finders[RUNTIME_python] = NULL;
    for (size_t index = 0; index < 1 << KNOWN_BITS; index++) known_gils[index] = 0;
}
