// Turns changes in the table of waits (wire/waits.h) into an EVENT_WAIT_STATE each.
#ifndef TICKPROF_SOURCES_POOL_WAIT_SLOTS_H
#define TICKPROF_SOURCES_POOL_WAIT_SLOTS_H

#include "sources/batch.h"

struct wait_slots {
    struct wire_wait_table *table;
    struct {
        uint64_t owner;
        uint32_t version;
    } seen[WIRE_WAIT_SLOTS];
};

// An event has the time of the change, so the last one comes before the thread's death.
void wait_slots_drain(struct wait_slots *slots, uint64_t now_ns, struct batch *batch);

// Any thread.
void wait_slots_free_ended(struct wait_slots *slots, const struct batch *batch);

#endif
