// Keeps large samples to half of a thread's CPU time. A sample's cost runs on the clock that drives the
// timer, so one that took a whole interval would be followed at once by the next, and the program would stand
// still.
#ifndef TICKPROF_HANDLER_PACE_H
#define TICKPROF_HANDLER_PACE_H

#include "handler/weight.h"

struct pace_turn {
    uint64_t cpu_ns;   // The sample's weight. Zero where there must be none: the next gets this signal's too.
    uint64_t began_ns; // On the thread's CPU clock. Zero unless its samples are timed.
    uint64_t began_wall_ns; // Only for the fine clock.
    bool is_escort;         // The sample is due all the same.
};

struct pace_turn pace_begin(struct weight weight);

// The sizes are those of the whole sample, even if it was cut or dropped, and of its runtime's frames.
void pace_end(struct pace_turn turn, size_t size, size_t runtime_size);

// Between the two: whether this sample stands for the time that earlier ones took, rather than for the
// program's. Only samples that are timed anyway count.
bool pace_take_cost(struct pace_turn turn);

// In a pause, in place of both. Returns the skipped time that is due to be sent: the fine clock's weights are
// summed, or they would crowd out other events. Time that was put off before the pause is dropped.
uint64_t pace_skip(struct weight weight);

// Before pace_begin. Returns the rest of that time.
uint64_t pace_resume(void);

#endif
