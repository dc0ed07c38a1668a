#include "metrics/heap/runs.h"

#include "base/memory.h"
#include "metrics/heap/block.h"
#include "metrics/heap/rows.h"

#include <math.h>
#include <sys/param.h>

static double shared_variance(const struct block *one, const struct block *other, enum unit unit) {
    return fmin(block_variance(one, unit), block_variance(other, unit));
}

// A window's calls are less sure than its bytes, as far as its blocks differ in size.
static double variance_by_size(const struct block *block, const struct block *earlier) {
    double calls = (block->weight - 1) * (1 - (double)MAX(block->size, 1) / (double)MAX(earlier->size, 1));
    return fmin(round(calls * calls / 2), shared_variance(block, earlier, CALLS));
}

static bool is_in_level_whole(const struct block *block) {
    return block->most_bytes > block_held_bytes(block);
}

static void add_pair(struct heaps *heaps, struct row *row, const struct block *one, const struct block *other,
                     int sign) {
    EACH_UNIT (unit) rows_add(heaps, row, unit, 0, sign * shared_variance(one, other, unit));
}

static bool continues(const struct block *block, const struct stratum *stratum) {
    return stratum && stratum->last.stack == block->stack && stratum->last.scope == block->scope;
}

void runs_on_newest(struct heaps *heaps, struct block *block) {
    struct block *earlier = block->account->newest;
    if (earlier && !earlier->is_freed) block_limit_level(heaps, earlier, UINT64_MAX);
    block->account->newest = block;
}

void runs_guess_life(struct heaps *heaps, struct block *block) {
    if (block->is_freed || block != block->account->newest) return;
    const struct stratum *stratum = map_get_pointer(&block->account->strata, MAP_KEY(block->stratum, 0));
    if (continues(block, stratum) && !stratum->live)
        block_limit_level(heaps, block, (uint64_t)stratum->last.most_bytes);
}

void runs_on_rise(struct heaps *heaps, struct block *block, struct row *allocated, struct row *level) {
    if (block->weight == 1) return;
    struct map *strata = &block->account->strata;
    struct stratum *stratum = map_get_pointer(strata, MAP_KEY(block->stratum, 0));
    if (!stratum)
        map_put_pointer(strata, MAP_KEY(block->stratum, 0), stratum = memory_zeroed(1, sizeof *stratum));
    const struct block *last = &stratum->last;
    if (continues(block, stratum)) {
        add_pair(heaps, allocated, block, last, -1);
        rows_add(heaps, allocated, CALLS, 0, variance_by_size(block, last));
        if (last->is_temporary) block->variance_with_temporary = shared_variance(block, last, CALLS);
        if (stratum->live && is_in_level_whole(stratum->live) && is_in_level_whole(block)) {
            add_pair(heaps, level, block, last, -1);
            block->earlier = stratum->live;
            stratum->live->later = block;
        }
    }
    *stratum = (struct stratum){*block, block};
}

void runs_on_fall(struct heaps *heaps, struct block *block, struct row *temporary, struct row *level) {
    if (temporary) rows_add(heaps, temporary, CALLS, 0, -block->variance_with_temporary);
    struct stratum *stratum = map_get_pointer(&block->account->strata, MAP_KEY(block->stratum, 0));
    if (stratum && stratum->live == block) stratum->last = *block;
    if (block->earlier) add_pair(heaps, level, block, block->earlier, 1);
    if (block->later) add_pair(heaps, level, block, block->later, 1);
    block_leave_run(block);
}
