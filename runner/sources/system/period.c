#include "sources/system/period.h"

#include "base/clock.h"
#include "base/memory.h"

#include <math.h>

#define MAX_DEVIATION 0.015

enum { CANDIDATES = 199, SAMPLES = 128 };

// The least distance between the phases of any two of so many samples, as a part of the cycle. It is zero
// where they keep falling on the same few.
static double evenness(double period_ns, double cycle_ns) {
    double least = 1;
    for (int count = 1; count < SAMPLES; count++)
        least = fmin(least, fabs(remainder(count * period_ns / cycle_ns, 1)));
    return least;
}

int64_t period_off_step_ns(int64_t interval_ns, int64_t tick_ns) {
    static const double rates_hz[] = {50, 60, 100, 125, 250, 500, 1000};
    int64_t best_ns = interval_ns;
    double best = 0;
    for (int index = 0; index < CANDIDATES; index++) {
        double period_ns = round((double)interval_ns * (1 + MAX_DEVIATION * (2.0 * index / CANDIDATES - 1)));
        double score = evenness(period_ns, (double)tick_ns);
        for (size_t rate = 0; rate < COUNT_OF(rates_hz) && score > best; rate++)
            score = fmin(score, evenness(period_ns, NS_PER_SECOND / rates_hz[rate]));
        if (score > best) best = score, best_ns = (int64_t)period_ns;
    }
    return best_ns;
}
