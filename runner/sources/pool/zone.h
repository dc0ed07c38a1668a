// One of a pool's two zones of units (wire/pool.h): takes finished records out, and frees abandoned units.
#ifndef TICKPROF_SOURCES_POOL_ZONE_H
#define TICKPROF_SOURCES_POOL_ZONE_H

#include "sources/source.h"

struct zone {
    struct wire_group *groups;
    struct group_state *states;
    size_t group_count, unit_size;
    char *units;
};

// `groups` and `units` are shared with the processes, and stay the caller's.
struct zone zone_create(struct wire_group *groups, size_t group_count, size_t unit_size, char *units);
void zone_free(struct zone *zone);

// Adds the finished records to the batch. Returns the share of the zone that was in use.
double zone_drain(struct zone *zone, const struct drain_limits *limits, struct batch *batch);

// Takes back units that have stayed claimed since the last call, if that is called for.
void zone_free_abandoned(struct zone *zone, bool after_damage, struct losses *losses);

#endif
