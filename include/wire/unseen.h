// How libtickprof-heap.so tells the runner of memory that its hooks may not see.
#ifndef TICKPROF_WIRE_UNSEEN_H
#define TICKPROF_WIRE_UNSEEN_H

#include "wire/records.h"

// With MAP_NORESERVE, this much at once is a sparse table, or an arena that will never be filled.
enum { WIRE_SPARSE_BYTES = 1 << 30 };

// The first three come with an address in a module's code.
enum wire_unseen_sign {
    WIRE_UNSEEN_OWN_MALLOC, // It has the program's malloc, and no hooks.
    WIRE_UNSEEN_ARENA,      // It maps private memory in large pieces, as allocators and collectors do.
    WIRE_UNSEEN_BREAK,      // It has called sbrk or brk.
    WIRE_UNSEEN_DLMOPEN,
    WIRE_UNSEEN_SPARSE,        // It has a writable mapping that counts as only reserved.
    WIRE_UNSEEN_MANY_MAPPINGS, // More than the library has room for.
    WIRE_UNSEEN_SIGN_COUNT
};

// The detail of an EVENT_HEAP_UNSEEN.
struct wire_sign {
    uint64_t kind, address;
};

struct wire_unseen {
    struct wire_record record;
    struct wire_sign sign;
};

#endif
