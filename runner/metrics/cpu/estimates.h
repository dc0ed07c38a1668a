// Mends the time that a thread spent in step with the tick, before it was moved to the fine clock. The ticks
// had its total right, so that is taken back and shared out as the thread's first fine samples are. What the
// thread did before its loop keeps its samples.
#ifndef TICKPROF_METRICS_CPU_ESTIMATES_H
#define TICKPROF_METRICS_CPU_ESTIMATES_H

#include "metrics/ops.h"

// One thread's. NULL is an empty one.
struct estimate;

// For each of the thread's samples, once it is in the sink.
void estimate_add_sample(struct estimate **slot, const struct metric_context *context,
                         const struct arriving_sample *arriving);

// The thread has been moved just now, and all its time so far is in the sink. What it spent up to `since_ns`
// is left as it is.
void estimate_begin(struct estimate **slot, uint64_t since_ns, uint64_t now_ns);

// Makes do with the samples that have come, and frees it.
void estimate_end(struct estimate *estimate, const struct metric_context *context, struct thread *thread);

#endif
