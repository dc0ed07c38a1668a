// Ticks can miss a function altogether in a thread that is in step with them. If the same thread was sampled
// rightly on the other side, the function would seem new there, with no sample of its own to say otherwise.
#ifndef TICKPROF_OUTPUT_DIFF_COUNTERPARTS_H
#define TICKPROF_OUTPUT_DIFF_COUNTERPARTS_H

#include "query/report.h"

// By thread id: for how long threads like it were in step on the other side, where that is far more than
// on its own; or zero. The caller frees it.
int64_t *counterparts_find_in_step_ns(const struct report *report);

#endif
