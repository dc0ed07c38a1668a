// Keeps a child's events before its parent's report of its end, where the two write to different pools.
//
// Times are strictly ordered within one pool alone (see wire_take_time). A parent that has only the coarse
// clock stamps its EVENT_REAPED up to a tick too early, and the child's last events would find no process.
#ifndef TICKPROF_SOURCES_POOL_REAPING_ORDER_H
#define TICKPROF_SOURCES_POOL_REAPING_ORDER_H

#include "base/map.h"
#include "sources/batch.h"

// Starts zeroed.
struct reaping_order {
    struct map children; // From a parent's id and a pid to the child's id.
};

// The batch ends in `count` lanes, each the events of one pool or of the inbox; `starts` has their first
// indexes. Delays what is too early, with all that follows it, so that batch_sort gives the true order.
void reaping_order_restore(struct reaping_order *order, struct batch *batch, const size_t *starts,
                           size_t count);
void reaping_order_free(struct reaping_order *order);

#endif
