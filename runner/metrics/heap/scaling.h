// Shares out the difference between an exact total and the sum of its estimates.
//
// Each estimate takes a share in proportion to its variance. So a block that was nearly sure to be kept stays
// near its size, and a rare sample of tiny blocks, which stands for many calls, does not upset the others.
#ifndef TICKPROF_METRICS_HEAP_SCALING_H
#define TICKPROF_METRICS_HEAP_SCALING_H

#include <stddef.h>
#include <stdint.h>

struct scaled {
    int64_t least; // What was seen: the block itself.
    double estimate, variance;
    int64_t result;
};

// Makes the results add up to `total`, unless that is below the sum of their least.
void scaling_apply(struct scaled *items, size_t count, int64_t total);

#endif
