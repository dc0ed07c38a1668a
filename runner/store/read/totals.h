// Keeps what profile.h promises of the metrics of one name: that they agree, and that their sum is in range.
#ifndef TICKPROF_STORE_READ_TOTALS_H
#define TICKPROF_STORE_READ_TOTALS_H

#include "base/map.h"
#include "store/profile.h"

struct metric_total {
    uint32_t first_id; // Of the metrics with this one's name.
    int64_t magnitude; // In that first one: the sum that profile.h bounds.
};

// Of one profile. It starts zeroed.
struct totals {
    struct map first_ids;                // By name.
    VECTOR(struct metric_total) metrics; // As in the profile.
};

// Call it for each of the profile's metrics in turn. False if an earlier one of that name has another unit or
// kind.
bool totals_add_metric(struct totals *totals, const struct profile *profile, const struct metric_row *row);

// Adds a checked sample to its metric's `total`. False if that would leave the range.
static inline bool totals_add_sample(struct totals *totals, struct profile *profile,
                                     const struct sample_row *sample) {
    int64_t *magnitude =
        &totals->metrics.items[totals->metrics.items[sample->metric_id - 1].first_id - 1].magnitude;
    int64_t more = sample->wait ? sample->wait->elapsed_ns + sample->wait->count : llabs(sample->value);
    if (more > PROFILE_MAX_NS - *magnitude) return false;
    *magnitude += more;
    PROFILE_ROW(profile, metrics, sample->metric_id)->total += sample->value;
    return true;
}

void totals_free(struct totals *totals);

#endif
