// A value of a metric, with what is known of how sure it is.
#ifndef TICKPROF_QUERY_AMOUNT_H
#define TICKPROF_QUERY_AMOUNT_H

#include <math.h>
#include <stdint.h>

// For a level, the value and the samples can be negative: where it fell on a thread or a stack on which it
// had not risen.
struct amount {
    int64_t value, samples;
    int64_t in_step; // The part of the value whose shares are unreliable: see in_step.h.
    double variance; // Only for a metric of the heap, whose samples differ widely. Zero if it is exact.
};

static inline void amount_add(struct amount *sum, struct amount more) {
    sum->value += more.value;
    sum->samples += more.samples;
    sum->in_step += more.in_step;
    sum->variance += more.variance;
}

// Rises and falls need not come in pairs, so their counts can disagree with what is left of the level.
static inline void amount_settle_level(struct amount *amount) {
    int sign = (amount->value > 0) - (amount->value < 0);
    if (sign * amount->samples < 1) amount->samples = sign;
    amount->variance = sign ? fabs(amount->variance) : 0;
}

// Two standard errors, of an amount with a variance. With few samples, too narrow for a low estimate.
static inline double amount_margin(struct amount amount) { return 2 * sqrt(fmax(amount.variance, 0)); }

// The number of equal samples that would be as sure. For an amount with a variance.
static inline double amount_effective_samples(struct amount amount) {
    return amount.variance > 0 ? pow((double)amount.value, 2) / amount.variance : INFINITY;
}

#endif
