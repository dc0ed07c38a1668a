// The hooks of locks. A lock is first tried, so that a free one costs no clock. Any
// answer but success leads to the real call, which so decides every error.
#include "common/bare/slot.h"
#include "companions/waits/contention.h"
#include "companions/waits/forward.h"
#include "companions/waits/runtime_locks.h"
#include "companions/waits/wait.h"

#include <pthread.h>
#include <sys/single_threaded.h>

// Bits of a mutex's kind, which is part of glibc's ABI.
enum { MUTEX_ROBUST = 16, MUTEX_INHERITS = 32, MUTEX_PROTECTS = 64, MUTEX_SHARED = 128 };

// The functions of the fast paths take one argument, and the rest of the registers need not be kept.
typedef int lock_function(long lock);
#define NEXT_OF_LOCK(name) ((lock_function *)forward_functions[FORWARD_##name])

// For a call that a hook jumps to.
#define TAIL_NEXT(name) ((long (*)(long))forward_functions[FORWARD_##name])

enum { TAKING_BITS = 2 };

// A function that ends by unlocking jumps there, and so is missing from that stack. This remembers it.
static _Thread_local struct taking { uintptr_t lock, caller, frame; } takings[1 << TAKING_BITS];

static struct taking *taking_of(long lock) { return &takings[slot_of_key((uintptr_t)lock, TAKING_BITS)]; }

#define NOTE_TAKING(lock)                                                                                    \
    (*taking_of(lock) = (struct taking){(uintptr_t)(lock), (uintptr_t)__builtin_return_address(0),           \
                                        (uintptr_t)__builtin_dwarf_cfa()})

static int take_timed(struct wait *wait, long b, long c) {
    any_function *next = (any_function *)forward_functions[wire_call_of(wait->call_site)];
    long lock = (long)wait->object;
    runtime_locks_identify(wait,
                           &(struct host_wait){.mutex = wait->object, .caller = taking_of(lock)->caller});
    wait_begin(wait);
    int result = (int)next(lock, b, c, 0, 0, 0);
    wait_end(wait);
    return result;
}

_Static_assert((int)FORWARD_cnd_timedwait == (int)WIRE_CALL_cnd_timedwait, "a call of libc has one number");

// Trying these is not harmless: it can take over from a dead owner, or change a priority.
static bool is_special(long mutex) {
    return ((pthread_mutex_t *)mutex)->__data.__kind & (MUTEX_ROBUST | MUTEX_INHERITS | MUTEX_PROTECTS);
}

static bool seems_taken(long mutex) {
    unsigned word = (unsigned)__atomic_load_n(&((pthread_mutex_t *)mutex)->__data.__lock, __ATOMIC_RELAXED);
    return ((pthread_mutex_t *)mutex)->__data.__kind & MUTEX_PROTECTS ? word & 3 : word;
}

// There libc needs no atomic instruction, and a try would double the cost.
static bool is_surely_free(long mutex) {
    const struct __pthread_mutex_s *data = &((pthread_mutex_t *)mutex)->__data;
    return __libc_single_threaded && !data->__lock && !(data->__kind & MUTEX_SHARED);
}

__attribute__((noinline)) static int take_mutex(long mutex, long b, long c, uint32_t call_site) {
    bool is_busy = !is_special(mutex) || seems_taken(mutex);
    return take_timed(&(struct wait){.call_site = call_site,
                                     .traits = WAIT_HAS_HOLDER | (is_busy ? WAIT_IS_BUSY : WAIT_MAY_WORK),
                                     .object = (uintptr_t)mutex,
                                     .holder_tid = ((pthread_mutex_t *)mutex)->__data.__owner},
                      b, c);
}

__attribute__((noinline)) static int take_other(long lock, long b, long c, uint32_t call_site,
                                                unsigned traits) {
    return take_timed(&(struct wait){.call_site = call_site,
                                     .traits = traits | WAIT_HAS_HOLDER | WAIT_IS_BUSY,
                                     .object = (uintptr_t)lock},
                      b, c);
}

// Success is zero for C11's functions too. Each hook only jumps, so that the fastest path needs no frame.
#define MUTEX_HOOK(name, try)                                                                                \
    static long try_##name(long mutex) __asm__(#name ".try"); /* See wire/own_code.h. */                     \
    __attribute__((noinline)) static long try_##name(long mutex) {                                           \
        NOTE_TAKING(mutex);                                                                                  \
        if (!is_special(mutex) && NEXT_OF_LOCK(try)(mutex) == 0) return 0;                                   \
        return take_mutex(mutex, 0, 0, WAIT_CALL_SITE(WIRE_CALL_##name));                                    \
    }                                                                                                        \
    HOOK_AS(name, long mutex) { return is_surely_free(mutex) ? TAIL_NEXT(name)(mutex) : try_##name(mutex); }

MUTEX_HOOK(pthread_mutex_lock, pthread_mutex_trylock)
MUTEX_HOOK(mtx_lock, mtx_trylock)

static bool is_valid_clock(long clock) {
    return (int)clock == CLOCK_REALTIME || (int)clock == CLOCK_MONOTONIC;
}

static bool is_valid_time(long time) {
    return !time || (unsigned long)((const struct timespec *)time)->tv_nsec < 1000000000;
}

// Some arguments are an error even where the lock is free.
#define TIMED_MUTEX_HOOK(name, try, is_valid)                                                                \
    HOOK_AS(name, long mutex, long b, long c) {                                                              \
        if (!(is_valid)) return NEXT(name)(mutex, b, c, 0, 0, 0);                                            \
        NOTE_TAKING(mutex);                                                                                  \
        if (!is_special(mutex) && NEXT_OF_LOCK(try)(mutex) == 0) return 0;                                   \
        return take_mutex(mutex, b, c, WAIT_CALL_SITE(WIRE_CALL_##name));                                    \
    }

TIMED_MUTEX_HOOK(pthread_mutex_timedlock, pthread_mutex_trylock, true)
TIMED_MUTEX_HOOK(pthread_mutex_clocklock, pthread_mutex_trylock, is_valid_clock(b))
TIMED_MUTEX_HOOK(mtx_timedlock, mtx_trylock, true)

#define LOCK_HOOK(name, try, is_valid, traits)                                                               \
    HOOK_AS(name, long lock, long b, long c) {                                                               \
        if (!(is_valid)) return NEXT(name)(lock, b, c, 0, 0, 0);                                             \
        NOTE_TAKING(lock);                                                                                   \
        return NEXT_OF_LOCK(try)(lock) == 0                                                                  \
                   ? 0                                                                                       \
                   : take_other(lock, b, c, WAIT_CALL_SITE(WIRE_CALL_##name), traits);                       \
    }

LOCK_HOOK(pthread_spin_lock, pthread_spin_trylock, true, WAIT_SPINS)
LOCK_HOOK(pthread_rwlock_rdlock, pthread_rwlock_tryrdlock, true, 0)
LOCK_HOOK(pthread_rwlock_wrlock, pthread_rwlock_trywrlock, true, 0)
LOCK_HOOK(pthread_rwlock_timedrdlock, pthread_rwlock_tryrdlock, is_valid_time(b), 0)
LOCK_HOOK(pthread_rwlock_timedwrlock, pthread_rwlock_trywrlock, is_valid_time(b), 0)
LOCK_HOOK(pthread_rwlock_clockrdlock, pthread_rwlock_tryrdlock, is_valid_clock(b) && is_valid_time(c), 0)
LOCK_HOOK(pthread_rwlock_clockwrlock, pthread_rwlock_trywrlock, is_valid_clock(b) && is_valid_time(c), 0)

// Once it is released, the lock's memory may be gone.
__attribute__((noinline)) static long release(long lock, enum wire_call call) {
    lock_function *next = (lock_function *)forward_functions[call];
    if (!contention_has_waiters((uintptr_t)lock)) return next(lock);
    const struct taking *taking = taking_of(lock);
    bool has_left = taking->lock == (uintptr_t)lock && taking->frame < (uintptr_t)__builtin_dwarf_cfa();
    struct wire_wait_sum blame =
        wait_take_blame(WAIT_CALL_SITE(call), (uintptr_t)lock, has_left ? taking->caller : 0);
    int result = next(lock);
    if (result == 0) wait_record_blame(&blame);
    return result;
}

#define UNLOCK_HOOK(name)                                                                                    \
    HOOK_AS(name, long lock) {                                                                               \
        return contention_has_waiters((uintptr_t)lock) ? release(lock, WIRE_CALL_##name)                     \
                                                       : TAIL_NEXT(name)(lock);                              \
    }

UNLOCK_HOOK(pthread_mutex_unlock)
UNLOCK_HOOK(mtx_unlock)
UNLOCK_HOOK(pthread_rwlock_unlock)
UNLOCK_HOOK(pthread_spin_unlock)
