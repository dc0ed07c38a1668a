// The kernel's count of an event, and its scaling where the PMU had more events than counters.
#ifndef TICKPROF_SOURCES_COUNTERS_READING_H
#define TICKPROF_SOURCES_COUNTERS_READING_H

#include <stdint.h>

// As `read` gives it, with all that have inherited the event.
struct reading {
    uint64_t value, enabled_ns, running_ns;
};

// Adds that of other threads or, for events of whole CPUs, of another CPU.
void reading_add(struct reading *sum, struct reading more);

// Adds that of the same threads on another CPU. Such an event is enabled wherever they run, but runs only
// there.
void reading_add_cpu(struct reading *sum, struct reading more);

// The share of the time in which the event counted. It is exactly 1 unless it was multiplexed.
double reading_share(struct reading reading);

// What a number of events would have been in the whole time.
int64_t reading_scale(struct reading reading, uint64_t value);

#endif
