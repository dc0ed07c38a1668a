// The details of the events about the heap. A sample of the metric `allocated` has a wire_block as its
// detail.
#ifndef TICKPROF_SOURCES_HEAP_EVENTS_H
#define TICKPROF_SOURCES_HEAP_EVENTS_H

#include "wire/heap.h"

#include <stdbool.h>

// EVENT_BLOCK_FREED: a block whose sample came before. None of these is ever lost.
struct block_freed_event {
    uint64_t id;
    uint64_t address;  // Of the block, or of the part.
    uint64_t size;     // Less than the block's where only a part of a mapping is gone.
    bool is_temporary; // Its thread has allocated nothing in between.
};

// EVENT_HEAP_TOTALS: exactly what the event's thread has allocated since its last such event, outside pauses.
// Its process may be gone by then.
struct heap_totals_event {
    uint64_t bytes, calls;
};

#endif
