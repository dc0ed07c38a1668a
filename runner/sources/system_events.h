// What a source that samples the CPUs has missed: the detail of an EVENT_SYSTEM_GAP.
#ifndef TICKPROF_SOURCES_SYSTEM_EVENTS_H
#define TICKPROF_SOURCES_SYSTEM_EVENTS_H

#include <stdint.h>

struct system_gap {
    enum system_gap_cause {
        SYSTEM_GAP_LOST, // Samples for which there was no room. The sender stands in for their processes.
        SYSTEM_GAP_THROTTLED,  // Times that the kernel has held the clock back.
        SYSTEM_GAP_UNREADABLE, // Processes whose mappings are closed to the runner.
        SYSTEM_GAP_CGROUP_GONE,
    } cause;
    uint64_t count;
    uint64_t cpu_ns; // What the lost samples stood for.
};

#endif
