// The traits of a series: sets of rows in which one column has, or lacks, one symbol. A trait that comes and
// goes may have a rhythm.
#ifndef TICKPROF_METRICS_STEP_TRAITS_H
#define TICKPROF_METRICS_STEP_TRAITS_H

#include "metrics/step/series.h"

enum { MAX_TRAITS = 40 };

// It holds in at most half of the rows.
struct trait {
    size_t count;
    uint16_t rows[SERIES_MAX_ROWS / 2]; // Rising.
};

// Fills `traits` with up to MAX_TRAITS different ones, from the first columns that have any. Returns how
// many.
size_t traits_find(const struct series *series, struct trait *traits);

#endif
