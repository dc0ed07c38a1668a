// How many threads ran at each of a run's kernel ticks, as far as the samples tell.
//
// A sample is taken at a tick at which its thread runs. Where it stands for more than an interval, the thread
// was on and off the CPU; that surplus goes to the emptiest of the ticks before, so overlap is not invented.
// So does time without samples, where the profile tells when it was spent.
#ifndef TICKPROF_QUERY_OCCUPANCY_H
#define TICKPROF_QUERY_OCCUPANCY_H

#include "query/report.h"

struct occupancy {
    int64_t tick_ns, first_tick_ns;
    size_t count;
    uint32_t *threads; // By tick.
    size_t *buckets;   // By tick: that of one of its threads.
};

// The report must have kept its timeline.
struct occupancy occupancy_build(const struct report *report, const struct run_row *run);
void occupancy_free(struct occupancy *occupancy);

#endif
