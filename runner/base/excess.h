// Subtraction that stops at zero.
#ifndef TICKPROF_BASE_EXCESS_H
#define TICKPROF_BASE_EXCESS_H

#include <stdint.h>

// By how much `amount` exceeds `limit`.
static inline uint64_t excess(uint64_t amount, uint64_t limit) { return amount > limit ? amount - limit : 0; }

#endif
