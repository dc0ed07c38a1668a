// The access plan of each sampled instruction, made when it is first needed. The cache is bounded.
#ifndef TICKPROF_METRICS_DATA_PLANS_H
#define TICKPROF_METRICS_DATA_PLANS_H

#include "arch/access.h"
#include "base/map.h"
#include "code/image/address_space.h"
#include "code/symbols/symbols.h"

// Empty when zeroed, but for the symbolizer.
struct plans {
    struct symbolizer *symbolizer;
    struct map flows; // By image and the function's start.
    struct map plans; // By image, address, and whether of a fault.
    size_t code_bytes, way_count;
};

void plans_clear(struct plans *plans);

// For an address in a process, from which the code is read if its file is gone. NULL where there is no
// function. It lasts until the next call.
const struct access_plan *plans_get(struct plans *plans, const struct mapping *mapping, int pid, uint64_t pc,
                                    bool is_fault);

#endif
