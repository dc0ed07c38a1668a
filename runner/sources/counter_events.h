// What the source of counters says. Its events come from the runner: it knows pids, and no process ids.
#ifndef TICKPROF_SOURCES_COUNTER_EVENTS_H
#define TICKPROF_SOURCES_COUNTER_EVENTS_H

#include <stdbool.h>
#include <stdint.h>

// The detail of the sample in an EVENT_COUNTER_SAMPLE. Like the pid, that event's tid is the runner's for it.
// One that a process sends has none: it is an escort's (wire/fine.h).
struct counter_origin {
    uint32_t counter; // An index in the capabilities' list.
    int pid;
};

// The detail of an EVENT_COUNTER_TOTAL, which comes now and then and at the end. All is since the start.
struct counter_total {
    uint32_t counter;
    int64_t count;        // The kernel's, scaled to the whole time.
    double counted_share; // Of the time. Below 1 where the PMU was multiplexed.
    uint64_t lost_samples;
};

#endif
