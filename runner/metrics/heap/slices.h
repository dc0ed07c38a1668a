// Sums the changes of the heaps by stack, over slices of time.
//
// The level is stored at cuts, each for all processes at once, so a stored level is one that there was. A
// slice has a cut at its end, at the highest point of the tree and of each process, and where the level has
// moved far.
#ifndef TICKPROF_METRICS_HEAP_SLICES_H
#define TICKPROF_METRICS_HEAP_SLICES_H

#include "metrics/heap/state.h"

// Takes a reference to the block. A time before the last change's counts as that one.
void slices_log(struct heaps *heaps, struct change change);

// Before the set of live processes changes.
void slices_end_here(struct heaps *heaps);

// Makes rows of the slices that are over, or of all. Either stops at a block that has no stack yet.
void slices_cut_due(struct heaps *heaps);
void slices_cut_all(struct heaps *heaps);

void slices_free(struct heaps *heaps);

#endif
