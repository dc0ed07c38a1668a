// The entry points of an image's functions that have a symbol, but no unwind data.
#ifndef TICKPROF_CODE_UNWIND_ENTRIES_H
#define TICKPROF_CODE_UNWIND_ENTRIES_H

#include "code/image/contents.h"

struct entry {
    uint64_t address;
    uint64_t size; // Zero where the symbol has none.
};

typedef VECTOR(struct entry) entry_list;

void entries_read(entry_list *entries, const struct image_contents *contents);

// The last at or before the address, unless its size says that it ends before. Else NULL.
const struct entry *entries_find(const entry_list *entries, uint64_t address);

#endif
