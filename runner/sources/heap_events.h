// The details of the events about the heap. A sample of the metric `allocated` has a wire_block as its
// detail.
#ifndef TICKPROF_SOURCES_HEAP_EVENTS_H
#define TICKPROF_SOURCES_HEAP_EVENTS_H

#include "wire/heap.h"

#include <stdbool.h>

// EVENT_BLOCK_FREED: a block whose sample came before. None of these is ever lost.
struct block_freed_event {
    uint64_t id;
    uint64_t address; // Of the block, or of the part.
    uint64_t size;    // Less than the block's where only a part of a mapping is gone.
    // The most that the blocks which it stands for can have held at once, or UINT64_MAX. A block that lives
    // briefly may stand for many that came one after another.
    uint64_t most_bytes;
    bool is_temporary; // Its thread has allocated and freed nothing in between.
};

// EVENT_HEAP_TOTALS: exactly what the event's thread has allocated since its last such event, outside pauses.
// Its process may be gone by then.
struct heap_totals_event {
    uint64_t bytes, calls;
    uint64_t unkept_bytes; // What the samples that could not be sent stood for, about.
    uint64_t begun_ns;     // When the thread began to count.
    bool has_lost_frees;   // The program's frees no longer arrive, so none of its blocks is known to be live.
};

#endif
