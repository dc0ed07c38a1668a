// The figure 'unoptimised_seconds'. It is decided by the recorder, which has the binaries at hand.
#ifndef TICKPROF_METRICS_CPU_UNOPTIMISED_TIME_H
#define TICKPROF_METRICS_CPU_UNOPTIMISED_TIME_H

#include "code/unwind/unwind.h"
#include "sink/sink.h"

// A zeroed one is empty.
struct unoptimised_time {
    struct map own_ns, first_samples_ns; // By image and frame range.
};

// For each sample of CPU time whose leaf is native.
void unoptimised_time_add(struct unoptimised_time *time, const struct unwound_frame *leaf,
                          const struct sample *sample);

// Only the hottest functions are judged, and none in a very short period.
struct measure unoptimised_time_measure(const struct unoptimised_time *time, const struct period *period);

void unoptimised_time_clear(struct unoptimised_time *time);

#endif
