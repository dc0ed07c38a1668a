#include "sources/counters/tiers.h"

#include "base/clock.h"
#include "base/excess.h"

#include <math.h>

#define MAX_DEBT 3000.0
#define PAID_PER_SECOND 200.0

// Primes, since few loops repeat after that many events.
uint64_t tier_period(enum tier tier) {
    static const uint64_t periods[TIER_COUNT] = {
        [TIER_THIRTY_FIRST] = 31, [TIER_SEVENTH] = 7, [TIER_EVERY] = 1};
    return periods[tier];
}

int64_t tier_weigh(struct tier_coverage *coverage, enum tier tier, int64_t period) {
    int64_t weight = (int64_t)excess((uint64_t)period, (uint64_t)coverage->covered[tier]);
    for (enum tier finer = tier + 1; finer < TIER_COUNT; finer++)
        if (coverage->is_complete[finer]) weight = 0;
    coverage->is_complete[tier] = true;
    coverage->covered[tier] = 0;
    for (enum tier coarser = 0; coarser < tier; coarser++) coverage->covered[coarser] += weight;
    return weight;
}

// Each change of tier is out by up to a period, so a tier rests until it has its whole allowance again.
bool tier_review(struct tier_allowance *allowance, size_t sample_count, bool has_overflowed,
                 uint64_t now_ns) {
    double paid = PAID_PER_SECOND * (double)excess(now_ns, allowance->time_ns) / NS_PER_SECOND;
    bool was_resting = allowance->is_resting;
    allowance->time_ns = now_ns;
    allowance->debt = fmax(0, allowance->debt - paid);
    if (!was_resting) allowance->debt = has_overflowed ? MAX_DEBT : allowance->debt + (double)sample_count;
    allowance->is_resting = was_resting ? allowance->debt > 0 : allowance->debt >= MAX_DEBT;
    return allowance->is_resting != was_resting;
}
