// Tells from their stacks which of a thread's samples, around its move to the fine clock, are of one loop.
#ifndef TICKPROF_METRICS_CPU_LOOP_EXTENT_H
#define TICKPROF_METRICS_CPU_LOOP_EXTENT_H

#include "code/catalog/catalog.h"
#include "sink/items.h"

struct tick {
    uint64_t time_ns;
    stack_handle stack;
};

typedef VECTOR(struct tick) tick_list;     // From before the move.
typedef VECTOR(struct sample) sample_list; // From after it.

struct loop_extent {
    size_t first_tick;  // The count of ticks where none is of the loop.
    size_t later_count; // The rest came after the loop's end.
};

struct loop_extent loop_extent_find(struct catalog *catalog, const tick_list *ticks,
                                    const sample_list *later);

#endif
