// Turns what the processes add to a pool's table of tasks (wire/tasks.h) into events.
#ifndef TICKPROF_SOURCES_POOL_TASK_TOTALS_H
#define TICKPROF_SOURCES_POOL_TASK_TOTALS_H

#include "sources/batch.h"

// Starts zeroed.
struct task_totals {
    struct {
        uint64_t key, count, elapsed_ns;
    } seen[WIRE_TASK_SLOTS];
};

// Clears and counts slots that are damaged.
void task_totals_drain(struct task_totals *totals, struct wire_pool *memory, uint64_t now_ns,
                       struct batch *batch);

#endif
