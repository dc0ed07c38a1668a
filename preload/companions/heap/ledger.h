// What the hooks of the allocator and of mmap call: it counts every allocation, keeps a sample of the blocks,
// and tells the runner when one of those is freed.
//
// Each function may be called on any thread, in a signal handler and in the child of a fork. None calls the
// allocator, takes a lock or changes errno.
#ifndef TICKPROF_COMPANIONS_HEAP_LEDGER_H
#define TICKPROF_COMPANIONS_HEAP_LEDGER_H

#include "companions/heap/kept_blocks.h"
#include "companions/heap/shadow.h"
#include "companions/heap/tally.h"

// Where the program called a hook. Use LEDGER_SITE in the hook itself, or in a function that is always
// inlined there.
struct ledger_site {
    uintptr_t caller, stack_pointer;
};
#define LEDGER_SITE                                                                                          \
    ((struct ledger_site){(uintptr_t)__builtin_return_address(0), (uintptr_t)__builtin_dwarf_cfa()})

// What was known of a block that is taken out.
struct ledger_block {
    struct kept_block *entry;   // NULL unless it is kept.
    struct shadow_block shadow; // From the observer.
};

// For the inline functions. A slot whose gate is not open, and a mask of zero, send every call the slow way.
extern __attribute__((visibility("hidden"))) _Thread_local struct ledger_shortcuts {
    struct wire_heap_slot *slot;
    int64_t *countdowns;
    uint32_t filter_mask;
} ledger_shortcuts;

void ledger_start(const struct host *host);

void *ledger_allocated_slowly(const void *block, size_t size, struct ledger_site site, uint8_t allocator);
void *ledger_overdrawn(const void *block, size_t size, struct ledger_site site, uint8_t allocator,
                       size_t stratum);

// After an allocation that has succeeded, with the size that was asked for. Returns the block, so that a hook
// can end in it. `allocator` is any number by which ledger_each_kept will be asked for the block.
static inline __attribute__((always_inline)) void *
ledger_allocated(const void *block, size_t size, struct ledger_site site, uint8_t allocator) {
    struct wire_heap_slot *slot = ledger_shortcuts.slot;
    if (__builtin_expect(!tally_is_open(slot), 0))
        return ledger_allocated_slowly(block, size, site, allocator);
    uint64_t cost = strata_cost(size);
    size_t stratum = strata_find(site.caller, site.stack_pointer, cost);
    // To subtract in place, and take that back, is faster than to look first.
    if (__builtin_expect((ledger_shortcuts.countdowns[stratum] -= (int64_t)cost) < 0, 0))
        return ledger_overdrawn(block, size, site, allocator, stratum);
    tally_count_small(slot, size);
    return (void *)block;
}

// Before a block goes back to the allocator: call `ledger_freeing` if `ledger_may_be_kept`. They are apart so
// that the usual way through a hook needs no frame. NULL is allowed.
static inline bool ledger_may_be_kept(const void *block) {
    return kept_blocks_filter_passes(block, ledger_shortcuts.filter_mask);
}
void ledger_freeing(const void *block);

// Around realloc, since another thread may get the old address before that returns. Take the block out first,
// if `ledger_may_be_kept`. Then put it back after a failure, or else say that it is
// freed. `ledger_allocated` for the new block comes last.
struct ledger_block ledger_take(const void *block);
void ledger_put_back(const void *block, struct ledger_block taken);
void ledger_freed(struct ledger_block taken);

// After an anonymous mmap. Counts it, and returns its id if it is kept, or else zero. The caller remembers
// the range.
uint64_t ledger_mapped(uintptr_t address, size_t size, struct ledger_site site);

// A part of that mapping is gone; with `is_last`, all that was left of it. In the child of a fork, the
// parent's ids are ignored.
void ledger_unmapped(uint64_t id, uintptr_t address, size_t size, bool is_last);

// Hears of each kept block of the heap that is large enough for glibc to map it alone. Only while starting.
enum { LEDGER_MAPPED_BYTES = 128 * 1024 };
void ledger_watch_large_blocks(void (*hear)(uintptr_t address, size_t size));

// A value that changes whenever this thread counts an allocation.
uint64_t ledger_thread_calls(void);

// Around tickprof's own use of the allocator, on one thread. It nests. Frees are still seen.
void ledger_ignore(bool begins);

// One allocator's kept blocks. `visit` may call ledger_freeing.
void ledger_each_kept(uint8_t allocator, void (*visit)(const void *block, void *argument), void *argument);

// Hears of every block of the heap, in a pause too. Without one the hooks pay nothing for that.
struct ledger_observer {
    void (*allocated)(const void *block, size_t size, struct ledger_site site);
    struct shadow_block (*freeing)(const void *block);
    void (*put_back)(const void *block, struct shadow_block shadow); // It was not freed after all.
};
void ledger_observe(const struct ledger_observer *observer); // Only while starting.

#endif
