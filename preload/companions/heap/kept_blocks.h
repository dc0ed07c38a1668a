// The blocks of this process whose samples were sent and whose frees are still to come, by address.
//
// It takes no lock, and grows without moving anything. Only a block's owner adds or takes it, so no two
// threads work on one key. In front of it is a filter, which most frees do not pass.
#ifndef TICKPROF_COMPANIONS_HEAP_KEPT_BLOCKS_H
#define TICKPROF_COMPANIONS_HEAP_KEPT_BLOCKS_H

#include "common/arch/cpu.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { KEPT_FILTER_SIZE = 256 * 1024 };

struct kept_block {
    uint64_t id, disguised_address, size;
    uint64_t value;                    // The bytes that it stands for.
    const struct wire_heap_slot *slot; // Of the thread that allocated it, while it has that seal...
    uint64_t thread_bytes;             // ...and what had been counted there by then.
    uint32_t seal;                     // The lower half.
    uint16_t stratum;
    uint8_t allocator; // As in ledger_allocated.
    bool is_temporary;
};

// Neighbouring addresses have neighbouring marks, so a small heap touches few pages of it.
extern __attribute__((visibility("hidden"))) _Atomic uint8_t kept_blocks_filter[KEPT_FILTER_SIZE];

// Any earlier result stays right, if slower. With a mask of zero in its place, every block passes.
uint32_t kept_blocks_filter_mask(void);

static inline bool kept_blocks_filter_passes(const void *block, uint32_t mask) {
    return *(const uint8_t *)&kept_blocks_filter[(uint32_t)((uintptr_t)block >> 4) & mask];
}

// The key of a block of the heap is its address. That of a mapping is no address.
static inline uintptr_t kept_blocks_key_of_mapping(uint64_t id) { return id | UINT64_C(1) << 63; }

void kept_blocks_start(void);
void kept_blocks_on_fork_in_child(void);

// False in the child of a fork that no hook has seen.
bool kept_blocks_are_own(void);

// An entry is hidden at first, and after `take`. Then show it under a key, or release it.
struct kept_block *kept_blocks_reserve(uintptr_t key); // NULL without memory.
struct kept_block *kept_blocks_take(uintptr_t key);    // NULL if there is none.
void kept_blocks_show(struct kept_block *entry, uintptr_t key);
void kept_blocks_release(struct kept_block *entry);

uint64_t kept_blocks_count(void);

// Those of one allocator. Others may come and go meanwhile.
void kept_blocks_each(uint8_t allocator, void (*visit)(const void *block, void *argument), void *argument);

#endif
