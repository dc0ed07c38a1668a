// Turns what the rings and the counters hold into events, so that the samples' weights never exceed the
// count.
#ifndef TICKPROF_SOURCES_COUNTERS_HARVEST_H
#define TICKPROF_SOURCES_COUNTERS_HARVEST_H

#include "sources/counters/streams.h"

struct harvest;

// Borrows the streams, which are prepared.
struct harvest *harvest_create(const struct streams *streams);
void harvest_free(struct harvest *harvest);

// As a source's `drain`. With `is_over` the counters are stopped first.
double harvest_round(struct harvest *harvest, const struct drain_limits *limits, bool is_over,
                     struct batch *batch);

#endif
