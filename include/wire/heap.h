// What libtickprof-heap.so tells the runner of allocations.
#ifndef TICKPROF_WIRE_HEAP_H
#define TICKPROF_WIRE_HEAP_H

#include <stdint.h>

// In the settings, in place of a mean number of bytes: the library chooses, and varies it.
#define WIRE_INTERVAL_AUTOMATIC UINT64_MAX

enum wire_block_kind {
    WIRE_BLOCK_HEAP,    // From malloc and its kin.
    WIRE_BLOCK_MAPPING, // From an anonymous mmap that is not an allocator's own.
    WIRE_BLOCK_KIND_COUNT
};

// The detail of a sample of the metric `allocated`: one block that is kept. The sample's value is the bytes
// that it stands for.
struct wire_block {
    uint64_t id; // Unique in its program, and not zero.
    uint64_t address, size;
    double weight; // How many blocks of this size it stands for, without bias. Exactly 1 if it was sure to be
                   // kept.
    uint32_t kind;
    uint32_t stratum; // One thread's blocks with the same were sampled together, one in each window of their
                      // bytes.
};

#endif
