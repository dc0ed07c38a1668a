#include "metrics/heap/scaling.h"

#include <math.h>

// Beyond what was seen.
static double excess_of(const struct scaled *item, double per_variance) {
    return fmax(item->estimate + per_variance * item->variance - (double)item->least, 0);
}

void scaling_apply(struct scaled *items, size_t count, int64_t total) {
    double estimated = 0, variance = 0;
    for (struct scaled *item = items; item < items + count; item++) {
        total -= item->least;
        estimated += excess_of(item, 0);
        variance += item->variance;
    }
    double shared = (double)total - estimated;
    double per_variance = variance > 0 ? shared / variance : 0, reached = 0;
    for (struct scaled *item = items; item < items + count; item++) reached += excess_of(item, per_variance);

    // What those at their least could not give up comes from the rest. Rounding the running sum loses
    // nothing.
    double wanted = fmax((double)total, 0), sum = 0;
    int64_t given = 0;
    for (struct scaled *item = items; item < items + count; item++) {
        sum += excess_of(item, per_variance);
        int64_t due = reached > 0 ? llround(wanted * (sum / reached)) : 0;
        item->result = item->least + due - given;
        given = due;
    }
}
