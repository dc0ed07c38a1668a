// The records in perf's ring buffers, and the event that a sample among them becomes.
#ifndef TICKPROF_SOURCES_PERF_RECORD_H
#define TICKPROF_SOURCES_PERF_RECORD_H

#include "sources/batch.h"

#include <linux/perf_event.h>

enum { PERF_RECORD_MAX_STACK_BYTES = 63 << 10 }; // A record has less than 64 KB.

// What all records have. The ids are those of the thread that was running, in the runner's pid namespace:
// zero for the idle task and outside that namespace, and -1 for a thread that has been reaped.
struct perf_record {
    const struct perf_event_header *header; // The whole record, aligned.
    const void *body;                       // Its own fields.
    size_t body_size;
    uint64_t id; // The event's, as PERF_EVENT_IOC_ID gives it. An inherited event has its parent's.
    uint64_t time_ns;
    int pid, tid;
};

// Asks for records in the form that is read here, on CLOCK_MONOTONIC. Set `freq` and `exclude_kernel` first.
// Each sample of user code takes `stack_bytes` in the ring, however little stack there is.
void perf_record_set_format(struct perf_event_attr *attributes, uint32_t stack_bytes);

// False where it is too short. The header's size must be readable.
bool perf_record_parse(const struct perf_event_header *header, struct perf_record *record);

// For a PERF_RECORD_SAMPLE of an event with those attributes. Fills in all but the metric: the value is the
// period. What the sample points to is copied to the batch. A kernel thread has only a call chain, and
// 32-bit code no stack. False for a damaged record.
bool perf_record_decode_sample(const struct perf_record *record, const struct perf_event_attr *attributes,
                               struct batch *batch, struct sample_event *sample);

// For a sample whose user code cannot be named.
static inline void perf_record_drop_user_part(struct sample_event *sample) {
    sample->registers = NULL;
    sample->windows = NULL;
    sample->window_count = 0;
}

#endif
