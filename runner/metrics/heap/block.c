#include "metrics/heap/block.h"

#include "base/memory.h"
#include "metrics/heap/rows.h"

#include <math.h>
#include <sys/param.h>

struct share {
    int64_t value;
    double squares;
};

struct block *block_create(struct account *account, uint64_t size, double weight) {
    struct block made = {.account = account,
                         .references = 1,
                         .size = size,
                         .live_size = size,
                         .weight = weight,
                         .amounts = {(int64_t)size + llround((double)size * (weight - 1)), llround(weight)},
                         .most_bytes = INT64_MAX};
    struct block *block = memory_copy(&made, sizeof made);
    account->references++;
    EACH_UNIT (unit) {
        account->sampled[unit] += block->amounts[unit];
        account->late[unit] += block->amounts[unit];
    }
    if (weight > 1) {
        block->estimate = memory_zeroed(1, sizeof *block->estimate);
        block->references++;
        VECTOR_PUSH(&account->open, block);
    }
    return block;
}

void block_release_account(struct heaps *heaps, struct account *account) {
    if (--account->references) return;
    model_release_thread(heaps->context->model, account->thread);
    MAP_EACH (entry, &account->strata) free(entry->pointer);
    map_free(&account->strata);
    free(account);
}

void block_leave_run(struct block *block) {
    if (block->weight == 1) return;
    if (block->earlier) block->earlier->later = NULL;
    if (block->later) block->later->earlier = NULL;
    block->earlier = block->later = NULL;
    struct stratum *stratum = map_get_pointer(&block->account->strata, MAP_KEY(block->stratum, 0));
    if (stratum && stratum->live == block) stratum->live = NULL;
}

void block_release(struct heaps *heaps, struct block *block) {
    if (--block->references) return;
    block_leave_run(block);
    if (block->account->newest == block) block->account->newest = NULL;
    block_release_account(heaps, block->account);
    free(block);
}

static double variance_at(const struct block *block, enum unit unit, double weight) {
    if (weight <= 1) return 0;
    double each = unit == BYTES ? (double)block->size : 1;
    return round(each * each * weight * (weight - 1));
}

double block_variance(const struct block *block, enum unit unit) {
    return variance_at(block, unit, block->weight);
}

int64_t block_held_bytes(const struct block *block) {
    return MIN(block->amounts[BYTES] + block->surplus_bytes, block->most_bytes);
}

int64_t block_live_bytes(const struct block *block) {
    if (block->live_size == block->size) return block_held_bytes(block);
    double more = (double)(block_held_bytes(block) - (int64_t)block->size) / (double)block->size;
    return (int64_t)block->live_size + (int64_t)(more * (double)block->live_size);
}

static struct share share_in(const struct block *block, enum part part, enum unit unit) {
    if (part < PART_RISE) return (struct share){block->amounts[unit], block_variance(block, unit)};
    int64_t size = (int64_t)MAX(block->size, 1);
    int64_t value = unit == CALLS       ? block->amounts[CALLS] + block->surplus_bytes / size
                    : part == PART_RISE ? block_held_bytes(block)
                                        : block_live_bytes(block);
    double weight = block->weight;
    if (block->most_bytes == block_held_bytes(block)) {
        int64_t most_blocks = MAX(block->most_bytes / size, 1);
        if (unit == CALLS) value = MIN(value, most_blocks);
        weight = fmin(weight, (double)most_blocks);
    }
    int sign = part == PART_RISE ? 1 : -1;
    return (struct share){sign * value, sign * variance_at(block, unit, weight)};
}

void block_add_to_row(struct heaps *heaps, struct block *block, enum part part, struct row *row) {
    row->count += part == PART_FALL ? -1 : 1;
    EACH_UNIT (unit) {
        struct share share = share_in(block, part, unit);
        rows_add(heaps, row, unit, share.value, share.squares);
    }
    block->has_rows = true;
    if (!block->estimate) return;
    block->estimate->rows[part] = row;
    row->references++;
}

static void update_rows(struct heaps *heaps, const struct block *block, const struct block *before) {
    if (!block->has_rows) return;
    struct row **rows = block->estimate->rows;
    enum part end = rows[PART_RISE] == rows[PART_FALL] ? PART_RISE : PART_COUNT;
    for (enum part part = 0; part < end; part++)
        for (enum unit unit = 0; rows[part] && unit < UNIT_COUNT; unit++) {
            struct share old = share_in(before, part, unit), new = share_in(block, part, unit);
            if (new.value != old.value || new.squares != old.squares)
                rows_add(heaps, rows[part], unit, new.value - old.value, new.squares - old.squares);
        }
}

void block_set_amount(struct heaps *heaps, struct block *block, enum unit unit, int64_t amount) {
    if (amount == block->amounts[unit]) return;
    struct block before = *block;
    block->account->sampled[unit] += amount - block->amounts[unit];
    block->amounts[unit] = amount;
    update_rows(heaps, block, &before);
}

void block_set_surplus(struct heaps *heaps, struct block *block, int64_t bytes) {
    if (bytes == block->surplus_bytes) return;
    struct block before = *block;
    block->surplus_bytes = bytes;
    update_rows(heaps, block, &before);
}

void block_limit_level(struct heaps *heaps, struct block *block, uint64_t most_bytes) {
    if ((block->has_rows && !block->estimate) || block->live_size != block->size) return;
    struct block before = *block;
    block->most_bytes = (int64_t)MIN(MAX(most_bytes, block->size), INT64_MAX);
    update_rows(heaps, block, &before);
}

void block_close_estimate(struct heaps *heaps, struct block *block) {
    for (enum part part = 0; block->estimate && part < PART_COUNT; part++)
        rows_release(heaps, block->estimate->rows[part]);
    free(block->estimate);
    block->estimate = NULL;
}
