// Whether the placed sampler is at work, and its leaving. Nobody waits: the last thread that is in the
// sampler undoes what has been changed. All of it runs with every signal blocked.
#ifndef TICKPROF_PLACED_LIFE_H
#define TICKPROF_PLACED_LIFE_H

#include "base/state.h"

// For the start, which counts as an entry. False unless the sampler is idle.
bool life_begin(void);

// Between these two the sampler stays. After false, do not exit.
bool life_enter(void);
void life_exit(void);

// Takes the timers, the hooks, the handlers and the pool away, now or at the last exit. Each thread's signal
// stack is that thread's own job.
void life_end(void);

bool life_is_over(void);
bool life_has_users(void);

// In the child of a fork, which has none of the other threads.
void life_after_fork(void);

#endif
