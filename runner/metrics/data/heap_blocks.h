// Which allocation site an address in a program's heap belongs to.
#ifndef TICKPROF_METRICS_DATA_HEAP_BLOCKS_H
#define TICKPROF_METRICS_DATA_HEAP_BLOCKS_H

#include "metrics/ops.h"

struct heap_blocks;

// The slot of the context is not for this file.
struct heap_blocks *heap_blocks_create(const struct metric_context *context);
void heap_blocks_free(struct heap_blocks *blocks);

// As in metric_ops. A sample comes here before heap_blocks_find is asked about it.
void heap_blocks_on_any_sample(struct heap_blocks *blocks, const struct arriving_sample *arriving);
bool heap_blocks_on_event(struct heap_blocks *blocks, struct program *sender, const struct event *event);
void heap_blocks_on_program_end(struct heap_blocks *blocks, struct program *program);

struct heap_site {
    stack_handle stack;  // Of the allocation.
    uint64_t block_size; // Zero where unknown.
    uint64_t site_size;  // Of all that this stack holds in the program at that time; an estimate.
    bool is_exact;       // The address is known to lie in such a block, and not only near some.
};

// False where the address is in no block that is known at the sample's time. `base` is the value of the
// instruction's base register, which often points at the block's start; or zero.
bool heap_blocks_find(struct heap_blocks *blocks, const struct arriving_sample *arriving, uint64_t address,
                      uint64_t base, struct heap_site *site);

#endif
