// Futex calls made through syscall(), as Rust's locks and C++20's atomics make them.
#include "arch/jump_hook.h"
#include "common/bare/slot.h"
#include "companions/waits/contention.h"
#include "companions/waits/forward.h"
#include "companions/waits/wait.h"

#include <linux/futex.h>
#include <sys/syscall.h>

enum { KNOWN_LOCK_BITS = 8 };
enum { CONTENDED = 2 }; // The state of Rust's mutex, and of the textbook's, while threads wait for it.

// A semaphore or a counter may have that value too. But only with a lock does the waiter go on to wake the
// next.
static _Thread_local uintptr_t last_waited;
static _Atomic uintptr_t known_locks[1 << KNOWN_LOCK_BITS];

static _Atomic uintptr_t *known_lock(long word) {
    return &known_locks[slot_of_key((uintptr_t)word, KNOWN_LOCK_BITS)];
}

typedef long syscall_function(long number, ANY_PARAMETERS);

static long on_futex(long number, ANY_PARAMETERS) {
    syscall_function *next = (syscall_function *)forward_functions[FORWARD_syscall];
    int operation = (int)b & FUTEX_CMD_MASK;
    if (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET || operation == FUTEX_LOCK_PI) {
        last_waited = (int)c == CONTENDED ? (uintptr_t)a : 0;
        bool is_lock = operation == FUTEX_LOCK_PI || ((int)c == CONTENDED && *known_lock(a) == (uintptr_t)a);
        struct wait wait = {.call_site =
                                WAIT_CALL_SITE(is_lock ? WIRE_CALL_futex_lock : WIRE_CALL_futex_wait),
                            .traits = WAIT_HAS_HOLDER,
                            .object = (uintptr_t)a};
        wait_begin(&wait);
        long result = next(number, ANY_ARGUMENTS);
        wait_end(&wait);
        return result;
    }
    bool wakes = operation == FUTEX_WAKE || operation == FUTEX_WAKE_BITSET || operation == FUTEX_UNLOCK_PI;
    if (wakes && last_waited == (uintptr_t)a && *known_lock(a) != (uintptr_t)a) *known_lock(a) = (uintptr_t)a;
    if (!wakes || !contention_has_waiters((uintptr_t)a)) return next(number, ANY_ARGUMENTS);
    struct wire_wait_sum blame = wait_take_blame(WAIT_CALL_SITE(WIRE_CALL_futex_wake), (uintptr_t)a, 0);
    long result = next(number, ANY_ARGUMENTS);
    wait_record_blame(&blame);
    return result;
}

// Other calls may not return to a frame of ours: see arch/jump_hook.h.
void *choose_syscall(long number) {
    return number == SYS_futex ? (void *)on_futex : forward_functions[FORWARD_syscall];
}
JUMP_HOOK(syscall);
