// The program's anonymous mappings, in order of address. The caller keeps them from overlapping, and lets one
// thread in at a time.
#ifndef TICKPROF_COMPANIONS_HEAP_AREA_TREE_H
#define TICKPROF_COMPANIONS_HEAP_AREA_TREE_H

#include "common/bare/range.h"

enum area_state {
    AREA_ALLOCATED,
    AREA_RESERVED,  // Only address space.
    AREA_COMMITTED, // Allocated out of a reservation, to which it may return.
};

// A mapping, or what is left of one.
struct area {
    struct range range;                     // It starts at a page. Its owner may shorten it from either side.
    uint64_t block;                         // The ledger's id; zero unless it is allocated and kept.
    uint64_t serial;                        // Higher than that of any area that was made earlier.
    struct area *lower_piece, *upper_piece; // Of the same mapping; or NULL.
    uint8_t state;
    bool is_noreserve;
};

// The area that holds the address, or else the first above it; or NULL. It lasts until it is removed.
struct area *area_tree_find_from(uintptr_t address);

// For one more area. It may call mmap.
bool area_tree_make_room(void);

// There must be room. Returns the copy.
struct area *area_tree_add(const struct area *area);

void area_tree_remove(struct area *area);

// Whatever state the tree is in.
void area_tree_clear(void);

// Any thread may ask at any time.
unsigned area_tree_count(void);

#endif
