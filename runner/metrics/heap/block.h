// A kept block, and what it adds to rows.
#ifndef TICKPROF_METRICS_HEAP_BLOCK_H
#define TICKPROF_METRICS_HEAP_BLOCK_H

#include "metrics/heap/state.h"

// Counts it in the account. The caller gets one reference.
struct block *block_create(struct account *account, uint64_t size, double weight);

// Each drops one reference.
void block_release(struct heaps *heaps, struct block *block);
void block_release_account(struct heaps *heaps, struct account *account);

// Nothing in runs.h points to it afterwards.
void block_leave_run(struct block *block);

// What it adds to the variance of a sum. A whole number, so that a fall takes back just what the rise added.
double block_variance(const struct block *block, enum unit unit);

// The bytes that it adds to the level, and what is left of them after parts of it have been freed.
int64_t block_held_bytes(const struct block *block);
int64_t block_live_bytes(const struct block *block);

void block_add_to_row(struct heaps *heaps, struct block *block, enum part part, struct row *row);

// For one that has an estimate. Its rows and its account follow.
void block_set_amount(struct heaps *heaps, struct block *block, enum unit unit, int64_t amount);
void block_set_surplus(struct heaps *heaps, struct block *block, int64_t bytes);

// The blocks that a short-lived one stands for were not all live at once, and its whole weight would make a
// false peak. Does nothing once its rise is final.
void block_limit_level(struct heaps *heaps, struct block *block, uint64_t most_bytes);

// Its amounts are final.
void block_close_estimate(struct heaps *heaps, struct block *block);

#endif
