#include "sources/system/period.h"

#include "base/clock.h"
#include "base/memory.h"

#include <math.h>

#define MAX_SHORTENING 0.04

enum { CANDIDATES = 499, MAX_RETURNS = 100 };

// Near zero where a few cycles are nearly a whole number of periods, and at best 0.38. Samples then keep
// falling on the same few phases.
static double evenness(double period_ns, double cycle_ns) {
    double ratio = fmax(period_ns, cycle_ns) / fmin(period_ns, cycle_ns), least = 1;
    for (int count = 1; count <= MAX_RETURNS; count++)
        least = fmin(least, count * fabs(remainder(count * ratio, 1)));
    return least;
}

int64_t period_off_step_ns(int64_t interval_ns, int64_t tick_ns) {
    static const double rates_hz[] = {50, 60, 100, 125, 250, 500, 1000};
    int64_t best_ns = interval_ns;
    double best = 0;
    for (int index = 0; index < CANDIDATES; index++) {
        double period_ns = round((double)interval_ns * (1 - MAX_SHORTENING * index / CANDIDATES));
        double score = evenness(period_ns, (double)tick_ns);
        for (size_t rate = 0; rate < COUNT_OF(rates_hz) && score > best; rate++)
            score = fmin(score, evenness(period_ns, NS_PER_SECOND / rates_hz[rate]));
        if (score > best) best = score, best_ns = (int64_t)period_ns;
    }
    return best_ns;
}
