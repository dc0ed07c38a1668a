// The metrics that samples can carry. Each NAME is defined in runner/metrics/.
#ifndef TICKPROF_WIRE_METRICS_H
#define TICKPROF_WIRE_METRICS_H

#define WIRE_METRICS(X) X(cpu) X(wait) X(allocated) X(tag)

#define WIRE_METRIC_ENUMERATOR(name) WIRE_METRIC_##name,
enum wire_metric { WIRE_METRICS(WIRE_METRIC_ENUMERATOR) WIRE_METRIC_COUNT };

// In place of a metric, in the sample of an escort (wire/fine.h). It has no value.
enum { WIRE_ESCORT = 0x80 };

#endif
