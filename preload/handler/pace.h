// Keeps large samples to half of a thread's CPU time. A sample's cost runs on the clock that drives the
// timer, so one that took a whole interval would be followed at once by the next, and the program would stand
// still.
#ifndef TICKPROF_HANDLER_PACE_H
#define TICKPROF_HANDLER_PACE_H

#include "base/state.h"

struct pace_turn {
    uint32_t periods;  // The sample's weight. Zero where there must be none: the next gets this tick's too.
    uint64_t began_ns; // On the thread's CPU clock. Zero until the thread has had a large sample.
};

struct pace_turn pace_begin(const siginfo_t *tick);

// The sizes are those of the whole sample, even if it was cut or dropped, and of its runtime's frames.
void pace_end(struct pace_turn turn, size_t size, size_t runtime_size);

// Keeps time from before a pause out of the first sample after it.
static inline void pace_drop_deferred(void) { thread.pace.deferred_periods = 0; }

#endif
