// Gives page faults the frames of a language runtime.
//
// Only our handler can read those, and perf's samples do not run it. So a thread of such a runtime also has
// an escort (wire/fine.h): a signal after some of its faults, whose sample has no value. The weights of
// perf's samples are kept back, and go to the stack of the escort's next sample. So nothing counts twice.
#ifndef TICKPROF_METRICS_COUNTERS_ESCORTS_H
#define TICKPROF_METRICS_COUNTERS_ESCORTS_H

#include "domain/counter.h"
#include "metrics/ops.h"

// Whether it has kept the weight of this sample of perf's.
bool escorts_keep(const struct metric_context *context, size_t counter,
                  const struct arriving_sample *arriving);

// Puts what the thread has kept on the stack of the escort's sample.
void escorts_on_sample(const struct metric_context *context, const struct arriving_sample *arriving);

// Puts the rest on a label.
void escorts_on_thread_end(const struct metric_context *context, struct thread *thread);

#endif
