// A run as a whole, and the periods into which its accounts are settled. Like all times of the model, these
// are on CLOCK_MONOTONIC.
#ifndef TICKPROF_MODEL_RUN_H
#define TICKPROF_MODEL_RUN_H

#include "base/vector.h"
#include "domain/analysis.h"
#include "domain/metric.h"

#include <stdint.h>

struct run {
    char *command, *host;
    const char *architecture, *source;
    uint64_t start_ns;
    int64_t start_unix_ns;
    int64_t interval_ns, tick_ns;
    int64_t rank; // In an MPI or Slurm job; or -1.
    analysis_set analyses;
    VECTOR(const struct metric *) metrics; // Those that it collects, with or without samples.
};

// Each begins where the one before has ended. Most runs have only one.
struct period {
    uint64_t start_ns, end_ns;

    // The whole tree's CPU time, less pauses. It is also the sum of the period's samples, once each
    // SAMPLE_FIRST among them has been multiplied by the scale, which is at most 1.
    uint64_t cpu_ns;
    double first_sample_scale;
    bool cpu_is_lower_bound;
};

#endif
