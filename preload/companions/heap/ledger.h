// What the hooks of the allocator and of mmap call: it counts every allocation, keeps a sample of the blocks,
// and tells the runner when one of those is freed.
//
// Each function may be called at any time: before `ledger_start`, on any thread, in a signal handler and in
// the child of a fork. None allocates, takes a lock or changes errno.
#ifndef TICKPROF_COMPANIONS_HEAP_LEDGER_H
#define TICKPROF_COMPANIONS_HEAP_LEDGER_H

#include "host.h"

// Where the program called a hook. Use LEDGER_SITE in the hook itself, or in a function that is always
// inlined there.
struct ledger_site {
    uintptr_t caller, stack_pointer;
};
#define LEDGER_SITE                                                                                          \
    ((struct ledger_site){(uintptr_t)__builtin_return_address(0), (uintptr_t)__builtin_dwarf_cfa()})

// A block that is kept. An id of zero stands for one that is not.
struct ledger_block {
    uint64_t id, size;
};

void ledger_start(const struct host *host);

// After an allocation that has succeeded, with the size that was asked for.
static inline void ledger_allocated(const void *block, size_t size, struct ledger_site site) {
    (void)block, (void)size, (void)site;
}

// Before a block goes back to the allocator: call `ledger_freeing` if `ledger_may_be_kept`. They are apart so
// that the usual way through a hook needs no frame. NULL is allowed.
static inline bool ledger_may_be_kept(const void *block) { return !block; }
void ledger_freeing(const void *block);

// Around realloc, since another thread may get the old address before that returns. Take the block out first,
// if `ledger_may_be_kept`. Then, unless its id is zero, put it back after a failure, or else say that it is
// freed. `ledger_allocated` for the new block comes last.
struct ledger_block ledger_take(const void *block);
void ledger_put_back(const void *block, struct ledger_block taken);
void ledger_freed(struct ledger_block taken);

// After an anonymous mmap. Counts it, and returns its id if it is kept, or else zero. The caller remembers
// the range.
uint64_t ledger_mapped(uintptr_t address, size_t size, struct ledger_site site);

// `size` bytes of that mapping are gone; with `is_last`, all that was left of it. In the child of a fork, the
// parent's ids are ignored.
void ledger_unmapped(uint64_t id, size_t size, bool is_last);

// From now on it is called for each block of the heap, in a pause too, with the block's id if that is kept.
// Until then the hooks pay nothing for it. Call this while starting.
typedef void ledger_observer(const void *block, size_t size, struct ledger_site site, uint64_t id);
void ledger_observe(ledger_observer *observer);

#endif
