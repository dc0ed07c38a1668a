// One software counter is sampled at up to four rates at once, each into a ring of its own.
//
// The kernel's frequency mode copes with any rate of events, but gives a burst of a hundred page faults five
// samples. So finer tiers with fixed periods run beside it, until their ring overflows or they have used
// their allowance of samples. A sample counts only while no finer tier is complete on its CPU.
#ifndef TICKPROF_SOURCES_COUNTERS_TIERS_H
#define TICKPROF_SOURCES_COUNTERS_TIERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum tier { TIER_FREQUENCY, TIER_THIRTY_FIRST, TIER_SEVENTH, TIER_EVERY, TIER_COUNT }; // From coarse to fine.

uint64_t tier_period(enum tier tier); // Zero for the first.

// Of one counter on one CPU.
struct tier_coverage {
    bool is_complete[TIER_COUNT]; // The tier has lost nothing since its last sample.
    int64_t covered[TIER_COUNT];  // What finer tiers have accounted for since then.
};

// How many events a sample stands for that no other does. Call it in order of time.
int64_t tier_weigh(struct tier_coverage *coverage, enum tier tier, int64_t period);

// Of one finer tier on one CPU. A zeroed one is running.
struct tier_allowance {
    double debt; // Samples, which time pays off.
    uint64_t time_ns;
    bool is_resting;
};

// After each round. Returns whether `is_resting` has changed.
bool tier_review(struct tier_allowance *allowance, size_t sample_count, bool has_overflowed, uint64_t now_ns);

#endif
