// The times and figures of all of a profile's runs together. Filters do not narrow them.
#ifndef TICKPROF_OUTPUT_VIEWS_RUN_TOTALS_H
#define TICKPROF_OUTPUT_VIEWS_RUN_TOTALS_H

#include "domain/figure_names.h"
#include "store/profile.h"

struct run_totals {
    int64_t elapsed_ns; // Of the longest.
    int64_t cpu_ns, paused_ns;
    bool finished, cpu_is_known, cpu_is_lower_bound;

    // Runs may have been at once or in turn, so cores are those of the mean run. Peak memory and throttling
    // are the worst run's. All else is summed.
    struct measure figures[FIGURE_COUNT];
    struct measure cores_used;
    double collected_seconds; // The sum of the elapsed times, less pauses.
    size_t host_count;

    // They are several runs of one command on one host, one after the other, as from --repeat.
    bool are_repeats;
    int64_t shortest_ns, mean_ns;
};

struct run_totals run_totals_of(const struct profile *profile);

#endif
