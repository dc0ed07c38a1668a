#include "metrics/heap/block.h"

#include "base/memory.h"
#include "metrics/heap/rows.h"

#include <math.h>

struct block *block_create(struct account *account, uint64_t size, double weight) {
    struct block made = {.account = account,
                         .references = 1,
                         .size = size,
                         .live_size = size,
                         .weight = weight,
                         .amounts = {(int64_t)size + llround((double)size * (weight - 1)), llround(weight)}};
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
    free(account);
}

void block_release(struct heaps *heaps, struct block *block) {
    if (--block->references) return;
    block_release_account(heaps, block->account);
    free(block);
}

double block_variance(const struct block *block, enum unit unit) {
    if (block->weight == 1) return 0;
    double each = unit == BYTES ? (double)block->size : 1;
    return round(each * each * block->weight * (block->weight - 1));
}

int64_t block_live_bytes(const struct block *block) {
    if (block->live_size == block->size) return block->amounts[BYTES];
    double more = (double)(block->amounts[BYTES] - (int64_t)block->size) / (double)block->size;
    return (int64_t)block->live_size + (int64_t)(more * (double)block->live_size);
}

static int sign_of(enum part part) { return part == PART_FALL ? -1 : 1; }

void block_add_to_row(struct heaps *heaps, struct block *block, enum part part, struct row *row) {
    int sign = sign_of(part);
    int64_t bytes = part == PART_FALL ? block_live_bytes(block) : block->amounts[BYTES];
    row->count += sign;
    rows_add(heaps, row, BYTES, sign * bytes, sign * block_variance(block, BYTES));
    rows_add(heaps, row, CALLS, sign * block->amounts[CALLS], sign * block_variance(block, CALLS));
    if (!block->estimate) return;
    block->estimate->rows[part] = row;
    row->references++;
}

void block_set_amount(struct heaps *heaps, struct block *block, enum unit unit, int64_t amount) {
    int64_t more = amount - block->amounts[unit];
    if (!more) return;
    block->amounts[unit] = amount;
    block->account->sampled[unit] += more;
    struct row **rows = block->estimate->rows;
    enum part end = rows[PART_RISE] == rows[PART_FALL] ? PART_RISE : PART_COUNT;
    for (enum part part = 0; part < end; part++)
        if (rows[part]) rows_add(heaps, rows[part], unit, sign_of(part) * more, 0);
}

void block_close_estimate(struct heaps *heaps, struct block *block) {
    for (enum part part = 0; block->estimate && part < PART_COUNT; part++)
        rows_release(heaps, block->estimate->rows[part]);
    free(block->estimate);
    block->estimate = NULL;
}
