// One program's kept blocks, by address. They change in order of time, but a sample that was held back gives
// a block its stack late, or asks about the past.
#ifndef TICKPROF_RESOLVER_KEPT_BLOCKS_H
#define TICKPROF_RESOLVER_KEPT_BLOCKS_H

#include "resolver/block_tree.h"
#include "resolver/site_sizes.h"
#include "sources/heap_events.h"

// A zeroed one is empty.
struct kept_blocks {
    struct block_tree *live;
    VECTOR(struct gone_range {
        struct block_range range;
        uint64_t gone_ns;
    })
    gone;               // What samples that are held back may ask for.
    uint64_t forked_ns; // Blocks up to then are inherited: the program tells nothing of their end.
    struct site_sizes sizes;
};

struct block_times {
    uint64_t now_ns;
    uint64_t held_ns; // Of the last sample that is held back; or zero.
};

// It has no stack yet. What was at its address is gone.
void kept_blocks_add(struct kept_blocks *blocks, const struct wire_block *block, struct block_times times);
void kept_blocks_set_stack(struct kept_blocks *blocks, const struct wire_block *block, uint64_t allocated_ns,
                           stack_handle stack, bool has_runtime_frames);
void kept_blocks_remove(struct kept_blocks *blocks, const struct block_freed_event *freed,
                        struct block_times times);

// NULL for none. It lasts until the next change.
const struct block_range *kept_blocks_find(struct kept_blocks *blocks, uint64_t address, uint64_t time_ns);

static inline bool kept_blocks_is_inherited(const struct kept_blocks *blocks,
                                            const struct block_range *range) {
    return range->allocated_ns <= blocks->forked_ns;
}

// Frees all but the sizes.
void kept_blocks_forget(struct kept_blocks *blocks);

#endif
