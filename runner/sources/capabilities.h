// What the source of a run's events can do, and what holds for the processes that it reports. Later stages
// ask this, and never which source it is.
#ifndef TICKPROF_SOURCES_CAPABILITIES_H
#define TICKPROF_SOURCES_CAPABILITIES_H

#include "domain/counter.h"
#include "wire/metrics.h"

#include <stdbool.h>
#include <stdint.h>

#define METRIC_BIT(metric) (UINT32_C(1) << (metric))
#define ALL_METRIC_BITS (METRIC_BIT(WIRE_METRIC_COUNT) - 1)

enum main_process {
    MAIN_NONE,    // The run is about no process in particular.
    MAIN_CHILD,   // The runner has started it, passes signals on to it, and reaps it.
    MAIN_FOREIGN, // It gets no signals. No exit status comes, and its figures are gone once it ends.
};

struct capabilities {
    const char *source_name;             // For the profile: "preload".
    uint32_t metrics;                    // The METRIC_BIT of each wire_metric that it can sample.
    const struct counter_list *counters; // Those that it samples or counts; or NULL.

    // A program that cannot take the preload may yet be sampled.
    bool places_sampler;

    // It samples with a signal, which may be why a program dies.
    bool signals_program;

    // That signal is blocked during system calls, and then counts for the call.
    bool shields_calls;

    // Processes ran before the run began: what the kernel has counted of them, and the files that they have
    // written, reach back further.
    bool has_older_processes;

    enum main_process main_process;

    // It samples the CPUs, whatever runs there. A process's time is then the sum of its samples, and only the
    // source tells who has come and gone. Its clock is off the tick.
    bool is_system;
    const struct cgroup_place *cgroup; // To which that is narrowed; or NULL.
};

#endif
