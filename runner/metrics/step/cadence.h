// Whether a thread falls asleep at a steady rate, whichever that is. Ticks are unfair to such a loop even if
// it is not in step: a sample weighs the CPU time since the last one, and which turns have gone by without a
// tick follows from where in its turn this tick has fallen.
//
// The kernel counts a thread's sleeps. In any window of time a loop's count is within one of what its rate
// gives, where that of irregular work scatters at least as a Poisson count does.
#ifndef TICKPROF_METRICS_STEP_CADENCE_H
#define TICKPROF_METRICS_STEP_CADENCE_H

#include "metrics/step/activity.h"

enum { CADENCE_MAX_READINGS = 48 };

enum cadence_verdict { CADENCE_OPEN, CADENCE_NONE, CADENCE_STEADY };

// A zeroed one has no readings.
struct cadence {
    struct cadence_reading {
        uint64_t time_ns, sleeps;
        uint64_t delay_ns; // In which it has waited for a CPU.
    } readings[CADENCE_MAX_READINGS];
    size_t count;
    unsigned timer_waits, pipe_waits, other_waits; // What the readings have found it asleep in.
    enum cadence_verdict verdict;
};

// Takes a reading if one is due and the verdict is open, and judges again.
void cadence_follow(struct cadence *cadence, const struct activity *activity);

enum cadence_verdict cadence_judge(const struct cadence *cadence, bool is_crowded);

#endif
