// The tag of each block of the heap, by any address in it. It takes a quarter of the size of small blocks,
// and next to nothing for large ones. It also knows where modules have their code.
//
// Only a block's owner writes its entries, so nothing locks. Anything may read them, a signal handler too.
#ifndef TICKPROF_COMPANIONS_HEAP_SHADOW_H
#define TICKPROF_COMPANIONS_HEAP_SHADOW_H

#include "wire/tags.h"

#include <stdbool.h>
#include <stddef.h>

enum { SHADOW_ADDRESS_BITS = 48 }; // Linux maps nothing higher unless it is asked to.

struct shadow_block {
    uint32_t tag; // Zero for none.
    uint64_t size;
};

// Before the block is freed. Returns what was there; no tag unless a block starts at that address.
struct shadow_block shadow_remove(uintptr_t start);

// False where there is no memory for it. `replaced` gets a block that started there and was freed unseen.
bool shadow_add(uintptr_t start, struct shadow_block block, struct shadow_block *replaced);

// Any value may be given. Zero for none.
uint32_t shadow_find(uintptr_t address);
struct wire_extent shadow_find_extent(uintptr_t address);

// Returns whether other code has been there before.
bool shadow_add_code(uintptr_t start, uintptr_t end);
bool shadow_is_code(uintptr_t address);

#endif
