// The metrics of this build. The list follows from wire/metrics.h.
#ifndef TICKPROF_RECORDER_BUILT_IN_METRICS_H
#define TICKPROF_RECORDER_BUILT_IN_METRICS_H

#include "metrics/ops.h"

// In the form that metrics/metrics.h asks for.
extern const struct metric_ops *const built_in_metrics[];

#endif
