// The events of one round of draining, on their way to the recorder, and the memory that they point to.
#ifndef TICKPROF_SOURCES_BATCH_H
#define TICKPROF_SOURCES_BATCH_H

#include "base/vector.h"
#include "sources/event.h"
#include "sources/fine_events.h"
#include "wire/pool.h"

struct losses {
    uint64_t dropped_samples, dropped_events, dropped_tasks; // For lack of room.
    uint64_t uncounted_bytes;                                // Of allocations, likewise.
    uint64_t damaged; // Records, and other parts of a pool, that were overwritten.
};

struct batch_hint {
    int pid; // In the process's own namespace.
    struct wire_stack_hint hint;
};

// The programs that the process had begun by that time have ended.
struct ended_heap {
    uint64_t process_id, time_ns;
};

struct batch_chunk {
    char *bytes;
    size_t size;
};

// Where the next allocation starts.
struct batch_position {
    size_t chunk, offset;
};

// A zeroed batch is empty.
struct batch {
    VECTOR(struct event) events; // In order of time, once sorted.
    uint64_t complete_until_ns;  // An event that began by then, and is in no batch yet, caused none that is.
    struct losses losses;        // Since the batch before.
    bool is_paused;              // At `complete_until_ns`.
    size_t pinned_files;         // How many events came with a descriptor.

    VECTOR(struct batch_hint) hints; // The recorder's answer, which goes back to the processes.
    VECTOR(uint64_t) ended_waiters;  // Likewise: the owners of slots in the table of waits that can be freed.
    VECTOR(struct fine_order) fine_orders; // Likewise.
    VECTOR(struct ended_heap) ended_heaps; // Likewise.

    VECTOR(struct batch_chunk) chunks;
    struct batch_position position;
    struct batch *next;
};

// Aligned memory that never moves, and lasts until batch_clear. To take back all that was allocated since
// some point, restore `position`.
void *batch_allocate(struct batch *batch, size_t size) __attribute__((returns_nonnull));
void *batch_copy(struct batch *batch, const void *bytes, size_t size) __attribute__((returns_nonnull));

// Both add the event without a descriptor, and return it, valid until the next is added. The first is for one
// that points into the batch already; the second copies what it points to.
struct event *batch_add(struct batch *batch, const struct event *event);
struct event *batch_add_copy(struct batch *batch, const struct event *event);

// By time. Events of equal times keep the order in which they were added.
void batch_sort(struct batch *batch);
void batch_sort_range(struct batch *batch, size_t first, size_t end);

size_t batch_size_bytes(const struct batch *batch); // Of the memory that it holds.
void batch_clear(struct batch *batch);              // Keeps that memory.
void batch_free(struct batch *batch);

#endif
