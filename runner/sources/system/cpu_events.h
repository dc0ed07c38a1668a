// perf's two events on each CPU: the clock that takes the samples, and one that only reports forks, execs,
// names, mappings and exits. Each has a ring of its own, so that a flood of samples costs none of those.
#ifndef TICKPROF_SOURCES_SYSTEM_CPU_EVENTS_H
#define TICKPROF_SOURCES_SYSTEM_CPU_EVENTS_H

#include "os/usage/cgroup_place.h"
#include "sources/perf/ring.h"

// Zeroed, it is closed.
struct cpu_events {
    struct perf_event_attr clock; // Its attributes.
    size_t count;
    struct perf_ring *samples, *changes; // One of each for a CPU.
};

struct cpu_events_request {
    const struct cgroup_place *cgroup; // NULL for the whole machine.
    int64_t period_ns;
    bool samples_idle; // Also the idle task.
};

// The reports begin at once, and the clocks are stopped. The cause follows a colon.
bool cpu_events_open(struct cpu_events *events, const struct cpu_events_request *request,
                     struct error *cause);
void cpu_events_close(struct cpu_events *events);

void cpu_events_run_clocks(const struct cpu_events *events, bool runs);
void cpu_events_end_reports(const struct cpu_events *events);

// All the samples that have found their ring full, or zero before Linux 6.0. A ring tells of them only with
// its next record.
uint64_t cpu_events_lost_samples(const struct cpu_events *events);

#endif
