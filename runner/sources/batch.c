#include "sources/batch.h"

#include "base/memory.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum { FIRST_CHUNK_BYTES = 8 << 10, MAX_DOUBLINGS = 9 };

static bool fits(const struct batch *batch, size_t size) {
    struct batch_position at = batch->position;
    return at.chunk < batch->chunks.count && size <= batch->chunks.items[at.chunk].size - at.offset;
}

// An unused chunk that is too small is replaced, so a batch that is used again and again does not pile them
// up.
static void open_chunk(struct batch *batch, size_t size) {
    if (batch->position.offset) batch->position = (struct batch_position){batch->position.chunk + 1, 0};
    if (fits(batch, size)) return;
    size_t index = batch->position.chunk;
    if (index == batch->chunks.count) VECTOR_PUSH(&batch->chunks, {0});
    struct batch_chunk *chunk = &batch->chunks.items[index];
    free(chunk->bytes);
    chunk->size = MAX(size, (size_t)FIRST_CHUNK_BYTES << MIN(index, MAX_DOUBLINGS));
    chunk->bytes = memory_resize(NULL, chunk->size, 1);
}

void *batch_allocate(struct batch *batch, size_t size) {
    size = wire_padded(size);
    if (!fits(batch, size)) open_chunk(batch, size);
    char *room = batch->chunks.items[batch->position.chunk].bytes + batch->position.offset;
    batch->position.offset += size;
    return room;
}

void *batch_copy(struct batch *batch, const void *bytes, size_t size) {
    return memcpy(batch_allocate(batch, size), bytes, size);
}

struct event *batch_add(struct batch *batch, const struct event *event) {
    VECTOR_PUSH(&batch->events, *event);
    struct event *added = &batch->events.items[batch->events.count - 1];
    added->descriptor = -1;
    added->sequence = (uint32_t)batch->events.count - 1;
    return added;
}

struct event *batch_add_copy(struct batch *batch, const struct event *event) {
    struct event *added = batch_add(batch, event);
    event_move_payload(added, batch_allocate(batch, event_payload_size(added)));
    return added;
}

static int by_time(const void *left, const void *right) {
    const struct event *one = left, *other = right;
    return one->time_ns != other->time_ns ? COMPARE(one->time_ns, other->time_ns)
                                          : COMPARE(one->sequence, other->sequence);
}

void batch_sort_range(struct batch *batch, size_t first, size_t end) {
    if (end > first + 1) qsort(batch->events.items + first, end - first, sizeof(struct event), by_time);
}

void batch_sort(struct batch *batch) { batch_sort_range(batch, 0, batch->events.count); }

size_t batch_size_bytes(const struct batch *batch) {
    size_t size = batch->events.capacity * sizeof(struct event);
    VECTOR_EACH (chunk, &batch->chunks) size += chunk->size;
    return size;
}

void batch_clear(struct batch *batch) {
    VECTOR_EACH (event, &batch->events)
        if (event->descriptor >= 0) close(event->descriptor);
    batch->events.count = batch->hints.count = batch->ended_waiters.count = batch->pinned_files = 0;
    batch->fine_orders.count = batch->ended_heaps.count = 0;
    batch->position = (struct batch_position){0};
    batch->losses = (struct losses){0};
    batch->next = NULL;
}

void batch_free(struct batch *batch) {
    if (!batch) return;
    batch_clear(batch);
    VECTOR_EACH (chunk, &batch->chunks) free(chunk->bytes);
    VECTOR_FREE(&batch->chunks);
    VECTOR_FREE(&batch->events);
    VECTOR_FREE(&batch->hints);
    VECTOR_FREE(&batch->ended_waiters);
    VECTOR_FREE(&batch->fine_orders);
    VECTOR_FREE(&batch->ended_heaps);
    free(batch);
}
