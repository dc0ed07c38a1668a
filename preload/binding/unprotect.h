// Writes to the read-only tables of a loaded module. They are made writable at the first write, if there is
// one.
#ifndef TICKPROF_BINDING_UNPROTECT_H
#define TICKPROF_BINDING_UNPROTECT_H

#include "common/bare/range.h"

#include <link.h>

struct unprotected {
    struct range pages;
    int protection; // What they have otherwise.
    enum { UNPROTECT_NOT_YET, UNPROTECT_DONE, UNPROTECT_REFUSED } state;
};

// The loaded segment that holds an address, or NULL.
const Elf64_Phdr *unprotect_segment_of(const struct dl_phdr_info *module, uintptr_t address);

// What the loader has made read-only after relocating it.
struct unprotected unprotect_relro(const struct dl_phdr_info *module);

// A table in a segment that was never writable.
struct unprotected unprotect_table(const struct dl_phdr_info *module, const void *table, size_t size);

// A word outside the pages must be writable as it is.
void unprotect_write(struct unprotected *memory, uint64_t *word, uint64_t value);

// Protects the pages again. False if a write was refused.
bool unprotect_end(const struct unprotected *memory);

#endif
