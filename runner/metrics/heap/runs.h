// Corrects the variances in rows for the way that blocks are chosen: one in each window of a stratum's bytes.
//
// Where a stratum's successive blocks have the same stack, the windows between them hold little else, and the
// run is as sure as if it were one block. So each such pair takes back the smaller of its two variances; in
// the level, for as long as both are live.
#ifndef TICKPROF_METRICS_HEAP_RUNS_H
#define TICKPROF_METRICS_HEAP_RUNS_H

#include "metrics/heap/state.h"

// A thread may be killed, or the collection end, between a block's sample and its free. So a thread's newest
// block is taken to be as short-lived as the last of its run. The first call comes with each new block, and
// the second before its rise.
void runs_on_newest(struct heaps *heaps, struct block *block);
void runs_guess_life(struct heaps *heaps, struct block *block);

// In the order of the log, each with the rows that the block has just been added to. `temporary` may be NULL.
void runs_on_rise(struct heaps *heaps, struct block *block, struct row *allocated, struct row *level);
void runs_on_fall(struct heaps *heaps, struct block *block, struct row *temporary, struct row *level);

#endif
