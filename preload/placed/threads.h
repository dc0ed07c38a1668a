// Gives threads their timers. No hook sees a thread end, so others clean up after it. Call these only within
// life_enter, with every signal blocked.
#ifndef TICKPROF_PLACED_THREADS_H
#define TICKPROF_PLACED_THREADS_H

#include "base/thread_lookup.h"

// Its state, without a timer if it is new. NULL where there is no room. This one needs no life_enter.
struct placed_thread *threads_know(int tid);

// Does nothing for a thread that has a timer. With `is_late` its first tick waits a whole interval. NULL
// where there is no room.
struct placed_thread *threads_arm(int tid, bool is_late);

// For a new thread, which may have the id of one that has ended.
struct placed_thread *threads_arm_new(int tid);

// Looks at so many threads, in turn, and frees those that have ended.
void threads_sweep(size_t count);

void threads_disarm_all(void);

// In the child of a fork, where only `own` is left, without a timer. It may be NULL.
void threads_after_fork(struct placed_thread *own);

#endif
