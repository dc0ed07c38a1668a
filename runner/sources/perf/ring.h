// Reads the ring buffer of a perf event. Its records have the form that perf_record_set_format asks for.
#ifndef TICKPROF_SOURCES_PERF_RING_H
#define TICKPROF_SOURCES_PERF_RING_H

#include "sources/perf/record.h"
#include "sources/source.h"

struct perf_ring {
    int descriptor;                       // The event's. The caller opens and closes it.
    struct perf_event_mmap_page *control; // NULL while it is not mapped. The data follow it.
    size_t size;                          // Of the data.
    int64_t clock_shift_ns;               // Of the runner's time namespace, which perf does not know.
    void *joined;                         // Room for a record that wraps around.
};

// Maps all the rings with one size: the largest power of two up to `wanted_bytes` that the limit on locked
// memory allows. Only their descriptors are set before. A forked child does not get them.
bool perf_rings_map(struct perf_ring *rings, size_t count, size_t wanted_bytes, struct error *cause);
void perf_ring_unmap(struct perf_ring *ring);

// The record lasts for the call.
typedef void perf_record_visitor(const struct perf_record *record, void *context);

// Visits the records up to the limit's time, and frees their room. Those that the kernel has lost, that the
// limits drop or that are damaged are counted in `losses` instead. Returns how full the ring was, from 0
// to 1.
double perf_ring_drain(struct perf_ring *ring, const struct drain_limits *limits, struct losses *losses,
                       perf_record_visitor *visit, void *context);

#endif
