// The open perf events of a run. A stream is one counter in one tier, with a descriptor for each target and
// CPU.
#ifndef TICKPROF_SOURCES_COUNTERS_STREAMS_H
#define TICKPROF_SOURCES_COUNTERS_STREAMS_H

#include "base/map.h"
#include "domain/counter.h"
#include "sources/counters/reading.h"
#include "sources/counters/rings.h"

struct target {
    enum target_kind {
        TARGET_CHILD,   // From its next exec on. Like a thread, it stands for all that it starts too.
        TARGET_THREAD,  // One that has ended is passed over.
        TARGET_MACHINE, // The events of these two wait for streams_switch_all.
        TARGET_CGROUP,
    } kind;
    int id; // A pid, a tid, -1, or the descriptor of a cgroup's folder.
};

struct opened_event {
    int descriptor, cpu;
    bool shares_time; // With the one before: see reading_add_cpu.
};

struct stream {
    uint32_t counter;
    enum tier tier;
    struct perf_event_attr attributes;
    VECTOR(struct opened_event) events;
};

struct streams {
    const struct counter_list *counters;
    const struct rings *rings;
    struct stream all[COUNTER_MAX][TIER_COUNT];
    struct map by_id;
};

// How many tiers the counter has a use for: zero where it is not sampled.
size_t streams_tier_count(const struct counter *counter);

// Borrows the list and the rings. `interval_ns` is that of CPU time, which the frequency follows.
void streams_prepare(struct streams *streams, const struct counter_list *counters, const struct rings *rings,
                     int64_t interval_ns);

// A counter that only gives a figure is left out where it fails. A failure leaves errno set.
bool streams_open(struct streams *streams, struct target target, struct error *cause);

// The kernel takes the events from all that have inherited them. They can be opened again.
void streams_close(struct streams *streams);

void streams_switch_tier(const struct streams *streams, enum tier tier, int cpu, bool is_on);
void streams_switch_all(const struct streams *streams, bool is_on);

// False where the counter is not open.
bool streams_read(const struct streams *streams, size_t counter, struct reading *total);

static inline const struct stream *streams_find(const struct streams *streams, uint64_t id) {
    return map_get_pointer(&streams->by_id, MAP_KEY(id, 0));
}

#endif
