#include "resolver/kept_blocks.h"

#include <math.h>
#include <sys/param.h>

#define MAX_BYTES 0x1p56

enum { MAX_GONE = 4096 };

static uint64_t end_of(uint64_t start, uint64_t size) { return start + MIN(size, UINT64_MAX - start); }

// The bytes that it stands for.
static int64_t bytes_of(const struct block_range *range) {
    return (int64_t)fmin((double)(range->end - range->start) * range->weight, MAX_BYTES);
}

static void retire(struct kept_blocks *blocks, const struct block_range *range, struct block_times times) {
    if (range->stack && !kept_blocks_is_inherited(blocks, range))
        site_sizes_change(&blocks->sizes, range->stack, -bytes_of(range));
    if (!times.held_ns) blocks->gone.count = 0;
    if (range->allocated_ns <= times.held_ns && blocks->gone.count < MAX_GONE)
        VECTOR_PUSH(&blocks->gone, {*range, times.now_ns});
}

static struct block_range part_of(struct block_range range, uint64_t start, uint64_t end) {
    range.start = MAX(range.start, start);
    range.end = MIN(range.end, end);
    return range;
}

// Only a mapping can go in parts.
static void cut(struct kept_blocks *blocks, struct block_range range, uint64_t start, uint64_t end,
                struct block_times times) {
    block_tree_remove(&blocks->live, range.start);
    if (range.is_mapping) {
        struct block_range lower = part_of(range, 0, start), higher = part_of(range, end, UINT64_MAX);
        if (lower.start < lower.end) block_tree_add(&blocks->live, &lower);
        if (higher.start < higher.end) block_tree_add(&blocks->live, &higher);
        range = part_of(range, start, end);
    }
    retire(blocks, &range, times);
}

void kept_blocks_add(struct kept_blocks *blocks, const struct wire_block *block, struct block_times times) {
    struct block_range added = {.start = block->address,
                                .end = end_of(block->address, block->size),
                                .id = block->id,
                                .allocated_ns = MAX(times.now_ns, blocks->forked_ns + 1),
                                .weight = (float)fmin(fmax(block->weight, 0), MAX_BYTES),
                                .is_mapping = block->kind == WIRE_BLOCK_MAPPING};
    if (added.start == added.end) return;
    for (const struct block_range *old; (old = block_tree_find(blocks->live, added.start, added.end));)
        cut(blocks, *old, added.start, added.end, times);
    block_tree_add(&blocks->live, &added);
}

// The next part of that block from `*start` on. Another thread may have been given its memory already.
static struct block_range *next_part(struct kept_blocks *blocks, uint64_t id, uint64_t *start, uint64_t end) {
    for (struct block_range *part; *start < end && (part = block_tree_find(blocks->live, *start, end));) {
        *start = part->end;
        if (part->id == id && !kept_blocks_is_inherited(blocks, part)) return part;
    }
    return NULL;
}

void kept_blocks_set_stack(struct kept_blocks *blocks, const struct wire_block *block, uint64_t allocated_ns,
                           stack_handle stack, bool has_runtime_frames) {
    uint64_t start = block->address, end = end_of(block->address, block->size), found_bytes = 0;
    for (struct block_range *part; (part = next_part(blocks, block->id, &start, end));) {
        if (part->stack) continue;
        part->stack = stack;
        part->has_runtime_frames = has_runtime_frames;
        site_sizes_change(&blocks->sizes, stack, bytes_of(part));
        found_bytes += part->end - part->start;
    }
    if (found_bytes == block->size) return;
    VECTOR_EACH (gone, &blocks->gone) {
        if (gone->range.id != block->id || gone->range.allocated_ns < allocated_ns) continue;
        gone->range.stack = stack;
        gone->range.has_runtime_frames = has_runtime_frames;
    }
}

void kept_blocks_remove(struct kept_blocks *blocks, const struct block_freed_event *freed,
                        struct block_times times) {
    uint64_t start = freed->address, end = end_of(freed->address, freed->size);
    for (const struct block_range *part; (part = next_part(blocks, freed->id, &start, end));)
        cut(blocks, *part, freed->address, end, times);
}

const struct block_range *kept_blocks_find(struct kept_blocks *blocks, uint64_t address, uint64_t time_ns) {
    const struct block_range *live = block_tree_find(blocks->live, address, end_of(address, 1));
    if (live && live->allocated_ns <= time_ns) return live;
    // The newest come last, so a sample that was not held back stops at once.
    for (size_t index = blocks->gone.count; index-- && blocks->gone.items[index].gone_ns > time_ns;) {
        const struct block_range *range = &blocks->gone.items[index].range;
        if (range->start <= address && address < range->end && range->allocated_ns <= time_ns) return range;
    }
    return NULL;
}

void kept_blocks_forget(struct kept_blocks *blocks) {
    block_tree_free(blocks->live);
    blocks->live = NULL;
    VECTOR_FREE(&blocks->gone);
}
