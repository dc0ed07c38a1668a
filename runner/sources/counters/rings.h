// The ring buffers for counters' samples: one for each tier and CPU, within the limit on locked memory.
#ifndef TICKPROF_SOURCES_COUNTERS_RINGS_H
#define TICKPROF_SOURCES_COUNTERS_RINGS_H

#include "os/usage/cpus.h"
#include "sources/counters/tiers.h"
#include "sources/perf/ring.h"

struct rings {
    cpu_list cpus;
    struct perf_ring *of_tiers[TIER_COUNT]; // By index in `cpus`. NULL for a tier that is left out.
    uint32_t stack_bytes;                   // Of a sample.
};

// For the first `tier_count` tiers, of which the finer ones are left out where memory is short. Call
// rings_close after a failure too.
bool rings_open(struct rings *rings, size_t tier_count, struct error *cause);
void rings_close(struct rings *rings);

// Whether a ring that was so full may have lost a sample.
bool rings_was_full(const struct rings *rings, const struct perf_ring *ring, double fullness);

#endif
