// A leak checker or a conservative garbage collector takes any word that looks like a block's address for a
// reference to it, in tickprof's memory too. So what stays there is stored negated.
#ifndef TICKPROF_WIRE_DISGUISE_H
#define TICKPROF_WIRE_DISGUISE_H

#include "wire/records.h"

// Its own inverse.
static inline uint64_t wire_disguise(uint64_t word) { return -word; }

// Added to the type of a record whose words after the header are disguised. Its checksum is from before.
enum { WIRE_DISGUISED = 1 << 16 };

// Its own inverse too.
static inline void wire_disguise_record(struct wire_record *record, size_t size) {
    typedef uint64_t __attribute__((may_alias)) any_word;
    any_word *words = (any_word *)record;
    for (size_t index = sizeof *record / sizeof *words; index < size / sizeof *words; index++)
        words[index] = wire_disguise(words[index]);
    record->type ^= WIRE_DISGUISED;
}

#endif
