// A sample of a short thread may stand for more than that thread has allocated: it stands for the like of it
// in threads that had none there. So what does not fit its own totals goes to such threads, in place of the
// label. Threads are alike if their samples show the same start routine. One without any sample is like
// the others if those all have one routine, as in a server with a thread or a fork for each request.
#ifndef TICKPROF_METRICS_HEAP_OVERFLOW_H
#define TICKPROF_METRICS_HEAP_OVERFLOW_H

#include "metrics/heap/state.h"

// Both are for an account that is scaled for the last time.
void overflow_give(struct heaps *heaps, struct account *account);
void overflow_take(struct heaps *heaps, struct account *account);

#endif
