// Fibonacci hashing, for tables that are indexed by an address or another number with few varying bits.
#ifndef TICKPROF_COMMON_BARE_SLOT_H
#define TICKPROF_COMMON_BARE_SLOT_H

#include <stddef.h>
#include <stdint.h>

// The key's place in a table of 2^bits slots, for 1 to 64 bits.
static inline size_t slot_of_key(uint64_t key, unsigned bits) {
    return key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
}

#endif
