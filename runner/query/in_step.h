// Samples of a thread that worked in step with the tick, and could not be moved to the fine clock. Their sum
// is right, but they fell on the same few moments of each round, so how it is shared out is not.
#ifndef TICKPROF_QUERY_IN_STEP_H
#define TICKPROF_QUERY_IN_STEP_H

#include "query/report.h"

// For a sample of CPU time.
bool in_step_has_sample(const struct report *report, const struct sample_row *sample);

// Fills in the amounts' `in_step`, once the buckets are complete.
void in_step_settle(struct report *report);

// Whether an amount rests on such samples to a notable degree.
static inline bool in_step_is_notable(struct amount amount) {
    enum { ONE_PART_IN = 20 };
    return amount.in_step > 0 && amount.in_step >= amount.value / ONE_PART_IN;
}

#endif
