// The events of one round of draining, on their way to the recorder.
#ifndef TICKPROF_SOURCES_BATCH_H
#define TICKPROF_SOURCES_BATCH_H

#include "base/vector.h"
#include "sources/raw_event.h"
#include "wire/pool.h"

struct batch_entry {
    uint64_t time_ns;
    size_t offset;  // In `words`.
    int descriptor; // The file of an EVENT_FILE or a WIRE_CODE_ADD, or -1. Take it by setting -1.
};

struct losses {
    uint64_t dropped_samples, dropped_events, dropped_tasks; // For lack of room.
    uint64_t damaged; // Records, and other parts of a pool, that were overwritten.
};

struct batch_hint {
    int pid; // In the process's own namespace.
    struct wire_stack_hint hint;
};

struct batch {
    VECTOR(struct event) events; // In order of time.
    VECTOR(void *) payloads;
    VECTOR(uint64_t) words;
    VECTOR(struct batch_entry) entries;
    uint64_t complete_until_ns; // An event that began by then, and is in no batch yet, caused none that is.
    struct losses losses;       // Since the batch before.
    bool is_paused;             // At `complete_until_ns`.
    size_t pinned_files;
    VECTOR(struct batch_hint) hints; // The recorder's answer, which goes back to the processes.
    VECTOR(uint64_t) ended_waiters;  // Likewise: the owners of slots in the table of waits that can be freed.
    struct batch *next;
};

// Room for a record at the end. Then either keep it, or not.
struct wire_record *batch_reserve(struct batch *batch, size_t size);
void batch_keep(struct batch *batch);

static inline struct wire_record *batch_record(const struct batch *batch, const struct batch_entry *entry) {
    return (struct wire_record *)&batch->words.items[entry->offset];
}

void *batch_allocate(struct batch *batch, size_t size);
void batch_decode(struct batch *batch);
void batch_sort(struct batch *batch);
void batch_clear(struct batch *batch); // Keeps its memory.
void batch_free(struct batch *batch);

#endif
