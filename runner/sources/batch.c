#include "sources/batch.h"

#include "base/memory.h"

#include <unistd.h>

struct wire_record *batch_reserve(struct batch *batch, size_t size) {
    VECTOR_RESERVE(&batch->words, batch->words.count + wire_padded(size) / sizeof(uint64_t));
    return (struct wire_record *)&batch->words.items[batch->words.count];
}

void batch_keep(struct batch *batch) {
    const struct wire_record *record = (struct wire_record *)&batch->words.items[batch->words.count];
    VECTOR_PUSH(&batch->entries, (struct batch_entry){record->time_ns, batch->words.count, -1});
    batch->words.count += wire_padded(record->size) / sizeof(uint64_t);
}

// Events of equal times keep the order in which they came.
static int by_time(const void *left, const void *right) {
    const struct batch_entry *one = left, *other = right;
    return one->time_ns != other->time_ns ? COMPARE(one->time_ns, other->time_ns)
                                          : COMPARE(one->offset, other->offset);
}

void batch_sort(struct batch *batch) { VECTOR_SORT(&batch->entries, by_time); }

void *batch_allocate(struct batch *batch, size_t size) {
    void *room = memory_resize(NULL, size + 1, 1);
    VECTOR_PUSH(&batch->payloads, room);
    return room;
}

void batch_clear(struct batch *batch) {
    for (size_t index = 0; index < batch->events.count; index++)
        if (batch->events.items[index].descriptor < 0) batch->entries.items[index].descriptor = -1;
    VECTOR_EACH (room, &batch->payloads) free(*room);
    batch->events.count = batch->payloads.count = 0;
    VECTOR_EACH (entry, &batch->entries)
        if (entry->descriptor >= 0) close(entry->descriptor);
    batch->words.count = batch->entries.count = batch->hints.count = batch->ended_waiters.count =
        batch->pinned_files = 0;
    batch->losses = (struct losses){0};
    batch->next = NULL;
}

void batch_free(struct batch *batch) {
    if (!batch) return;
    batch_clear(batch);
    VECTOR_FREE(&batch->events);
    VECTOR_FREE(&batch->payloads);
    VECTOR_FREE(&batch->words);
    VECTOR_FREE(&batch->entries);
    VECTOR_FREE(&batch->hints);
    VECTOR_FREE(&batch->ended_waiters);
    free(batch);
}
