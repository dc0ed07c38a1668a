// The period of a clock that periodic work cannot stay in step with.
#ifndef TICKPROF_SOURCES_SYSTEM_PERIOD_H
#define TICKPROF_SOURCES_SYSTEM_PERIOD_H

#include <stdint.h>

// Within 1.5% of the interval, so that its samples soon spread evenly over the tick and over loops of 50 to
// 1,000 Hz.
int64_t period_off_step_ns(int64_t interval_ns, int64_t tick_ns);

#endif
