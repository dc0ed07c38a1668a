// Whether a series repeats at a rate that ticks would sample at only a few of its phases.
//
// For each trait and each such rate, the times at which the trait holds are angles on a circle. Without a
// rhythm they spread evenly, and the Rayleigh test says how far they are from that.
#ifndef TICKPROF_METRICS_STEP_RHYTHM_H
#define TICKPROF_METRICS_STEP_RHYTHM_H

#include "metrics/step/series.h"

struct rhythm {
    double evidence; // Minus the logarithm of the odds that chance gives any trait and rate as much.
    double hertz;
    bool is_common;                  // As 50, 60 and 250 Hz are.
    unsigned phase_count;            // How many of its phases are sampled.
    double drift_hertz, error_hertz; // How far the true rate is from `hertz`, and the standard error of that.
    uint64_t span_ns;                // From the trait's first row to its last.
};

// The one with the most evidence; zeroed if there is none. `interval_ns` is the time between two samples.
struct rhythm rhythm_find(const struct series *series, int64_t interval_ns);

enum rhythm_verdict {
    RHYTHM_NONE,     // Or it drifts through the ticks fast enough to be sampled evenly.
    RHYTHM_POSSIBLE, // More rows may tell.
    RHYTHM_LIKELY,
    RHYTHM_CERTAIN,
};

enum rhythm_verdict rhythm_judge(const struct rhythm *rhythm);

// Even if it drifts.
bool rhythm_is_near_common_rate(const struct rhythm *rhythm);

#endif
