// The names in the table `figures`. docs/reports.md says what each covers.
#ifndef TICKPROF_DOMAIN_FIGURE_NAMES_H
#define TICKPROF_DOMAIN_FIGURE_NAMES_H

#include <stdbool.h>
#include <string.h>

enum figure {
    // Counted by the kernel for each process, and summed over the tree.
    FIGURE_USER,
    FIGURE_SYSTEM,
    FIGURE_VOLUNTARY_SWITCHES,
    FIGURE_INVOLUNTARY_SWITCHES,
    FIGURE_MINOR_FAULTS,
    FIGURE_MAJOR_FAULTS,
    FIGURE_READ,
    FIGURE_WRITTEN,
    FIGURE_STORAGE_READ,
    FIGURE_STORAGE_WRITTEN,

    FIGURE_PEAK_MEMORY,
    FIGURE_CORES_AVAILABLE,
    FIGURE_AFFINITY_CORES,
    FIGURE_QUOTA_CORES,
    FIGURE_IDLE_CORES,
    FIGURE_THROTTLED,
    FIGURE_RUN_QUEUE,
    FIGURE_UNOPTIMISED,

    // Counted by the PMU. Their names are perf's.
    FIGURE_FIRST_OF_PMU,
    FIGURE_CYCLES = FIGURE_FIRST_OF_PMU,
    FIGURE_INSTRUCTIONS,
    FIGURE_CACHE_REFERENCES,
    FIGURE_CACHE_MISSES,
    FIGURE_BRANCHES,
    FIGURE_BRANCH_MISSES,
    FIGURE_COUNT
};

static inline const char *figure_name(enum figure figure) {
    static const char *const names[FIGURE_COUNT] = {
        [FIGURE_USER] = "user_seconds",
        [FIGURE_SYSTEM] = "system_seconds",
        [FIGURE_VOLUNTARY_SWITCHES] = "voluntary_switches",
        [FIGURE_INVOLUNTARY_SWITCHES] = "involuntary_switches",
        [FIGURE_MINOR_FAULTS] = "minor_faults",
        [FIGURE_MAJOR_FAULTS] = "major_faults",
        [FIGURE_READ] = "read_bytes",
        [FIGURE_WRITTEN] = "written_bytes",
        [FIGURE_STORAGE_READ] = "storage_read_bytes",
        [FIGURE_STORAGE_WRITTEN] = "storage_written_bytes",
        [FIGURE_PEAK_MEMORY] = "peak_memory_bytes",
        [FIGURE_CORES_AVAILABLE] = "cores_available",
        [FIGURE_AFFINITY_CORES] = "affinity_cores",
        [FIGURE_QUOTA_CORES] = "quota_cores",
        [FIGURE_IDLE_CORES] = "idle_cores",
        [FIGURE_THROTTLED] = "throttled_seconds",
        [FIGURE_RUN_QUEUE] = "run_queue_seconds",
        [FIGURE_UNOPTIMISED] = "unoptimised_seconds",
        [FIGURE_CYCLES] = "cycles",
        [FIGURE_INSTRUCTIONS] = "instructions",
        [FIGURE_CACHE_REFERENCES] = "cache_references",
        [FIGURE_CACHE_MISSES] = "cache_misses",
        [FIGURE_BRANCHES] = "branches",
        [FIGURE_BRANCH_MISSES] = "branch_misses",
    };
    return names[figure];
}

static inline bool figure_is_time(enum figure figure) { return strstr(figure_name(figure), "_seconds"); }
static inline bool figure_is_size(enum figure figure) { return strstr(figure_name(figure), "_bytes"); }
static inline bool figure_is_cores(enum figure figure) { return strstr(figure_name(figure), "cores"); }

// A figure in the unit of its name. A zeroed one is unavailable.
struct measure {
    double value;
    bool is_known, is_lower_bound;
};

#define MEASURE(amount) ((struct measure){.value = (double)(amount), .is_known = true})

#endif
