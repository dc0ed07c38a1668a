#include "companions/heap/area_lock.h"

#include "common/bare/sys.h"

#include <linux/futex.h>
#include <stdatomic.h>
#include <time.h>

// Many short waits, since a long one would run out while the whole process is stopped.
enum { MAX_TIMEOUTS = 500, TIMEOUT_NS = 10 * 1000 * 1000 };
enum { FREE, HELD, CONTENDED };

static _Atomic int state;
static _Atomic bool is_stuck; // So that only one call waits in vain.

// Where a filter does not let it block signals, this keeps a thread's handlers out.
static _Thread_local volatile bool is_inside;

#define NOT_BLOCKED UINT64_MAX // No real mask has SIGKILL.

static bool take_if_free(void) {
    int expected = FREE;
    return atomic_compare_exchange_strong(&state, &expected, HELD);
}

static bool take_after_wait(const struct host *host) {
    for (int timeouts = 0; atomic_exchange(&state, CONTENDED) != FREE;) {
        if (timeouts == MAX_TIMEOUTS) is_stuck = true;
        if (is_stuck || host->is_refused(SYS_futex)) return false;
        long result =
            SYS(futex, &state, FUTEX_WAIT_PRIVATE, CONTENDED, &(struct timespec){.tv_nsec = TIMEOUT_NS});
        timeouts += result != 0 && result != -EAGAIN;
    }
    return true;
}

static void set_mask(uint64_t mask, uint64_t *old) {
    SYS(rt_sigprocmask, SIG_SETMASK, &mask, old, sizeof mask);
}

static void leave(uint64_t mask) {
    if (mask == NOT_BLOCKED)
        is_inside = false;
    else
        set_mask(mask, NULL);
}

static bool take(const struct host *host, uint64_t *mask, bool may_wait) {
    if (is_inside || host->is_borrowed()) return false;
    *mask = NOT_BLOCKED;
    if (host->is_refused(SYS_rt_sigprocmask))
        is_inside = true;
    else
        set_mask(UINT64_MAX, mask);
    if (take_if_free() || (may_wait && take_after_wait(host))) return true;
    leave(*mask);
    return false;
}

bool area_lock_take(const struct host *host, uint64_t *mask) { return take(host, mask, true); }

bool area_lock_try(const struct host *host, uint64_t *mask) { return take(host, mask, false); }

void area_lock_release(const struct host *host, uint64_t mask) {
    if (is_stuck) is_stuck = false;
    if (atomic_exchange(&state, FREE) == CONTENDED && !host->is_refused(SYS_futex))
        SYS(futex, &state, FUTEX_WAKE_PRIVATE, 1);
    leave(mask);
}

bool area_lock_reset(void) {
    if (is_inside) return false; // The work that a handler has interrupted may go on.
    is_stuck = false;
    return atomic_exchange(&state, FREE) != FREE;
}
