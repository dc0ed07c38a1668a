// Times one call that may wait, or one release of a lock that others wait for.
#ifndef TICKPROF_COMPANIONS_WAITS_WAIT_H
#define TICKPROF_COMPANIONS_WAITS_WAIT_H

#include "common/bare/slot.h"
#include "wire/waits.h"

#include <stdbool.h>

enum wait_trait {
    WAIT_MAY_WORK = 1 << 0,   // It may take long without blocking, and is checked less if it always does.
    WAIT_IS_BUSY = 1 << 1,    // Its lock was taken, so it counts even if it does not block.
    WAIT_SPINS = 1 << 2,      // It never blocks.
    WAIT_HAS_HOLDER = 1 << 3, // See contention.h.
    WAIT_IS_PART = 1 << 4,    // It may end while its lock is still held, and another follow.
};

struct open_wait {
    uint32_t call_site; // Zero for none.
    int holder_tid;
    uintptr_t object, origin, frame;
};

// The caller fills in the first four, and zeroes the rest.
struct wait {
    uint32_t call_site;
    unsigned traits;
    uintptr_t object;
    int holder_tid;
    bool is_contending;
    unsigned forks;    // A signal handler may fork meanwhile.
    uint64_t since_ns; // Zero where it is not observed.
    struct open_wait outer;
};

static inline uint32_t wait_call_site(enum wire_call call, const void *caller, const void *frame) {
    uint32_t hash = (uint32_t)slot_of_key((uintptr_t)caller ^ (uintptr_t)frame << 20, 32);
    return (hash & ~0xffU) | 1U << 31 | call;
}

// In a hook, or in a function to which it jumps.
#define WAIT_CALL_SITE(call) wait_call_site(call, __builtin_return_address(0), __builtin_dwarf_cfa())

// A wait that never ends, for a cancellation or a longjmp, needs no clean-up.
void wait_begin(struct wait *wait);
void wait_end(const struct wait *wait);

// Around a release, where contention_has_waiters. The second part comes after it, so as not to prolong the
// hold.
struct wire_wait_sum wait_take_blame(uint32_t call_site, uintptr_t object, uintptr_t taken_at);
void wait_record_blame(const struct wire_wait_sum *blame);

// For ITT, whose calls need not be paired, and may surround a wait for the same lock.
void wait_on_itt_prepare(const void *object, const void *caller);
void wait_on_itt_finish(const void *object);
void wait_on_itt_release(const void *object, const void *caller);

void wait_on_fork_in_child(void);

#endif
