// Whether a process still has a file's code at an address. See moved_code.h.
#ifndef TICKPROF_RESOLVER_MOVED_COMPARE_H
#define TICKPROF_RESOLVER_MOVED_COMPARE_H

#include "base/map.h"
#include "code/image/address_space.h"
#include "code/symbols/symbols.h"

enum { MAX_COMPARED_BYTES = 4096 };

enum likeness {
    LIKENESS_UNKNOWN, // The process has ended or is closed to us, or the copy is not there yet.
    LIKENESS_SAME,    // But for a few breakpoints or jumps, such as those at our sites.
    LIKENESS_OTHER,
};

struct comparison {
    uint64_t start, end; // In the process.
    uint64_t function;   // Where the function begins, which may be before that; or zero.
    uint64_t boundary;   // A sample shows that an instruction begins here; or zero.
    struct map_key seen; // A hash of the bytes that gave the last result.
    enum likeness last;
};

// For the function that holds a frame's address, or the part of a large one around it.
struct comparison moved_compare_begin(struct symbolizer *symbolizer, const struct mapping *original,
                                      uint64_t address, bool is_exact);

// Differs between the programs that have a pid in turn, but not after a fork. Zero where unknown.
uint64_t moved_compare_identify(int pid);

// Where the memory cannot be read, a boundary that the file does not have still shows other code.
enum likeness moved_compare(struct comparison *comparison, const struct mapping *original, int pid);

#endif
