// Work of a known cost, for `tickprof doctor` to profile.
#ifndef TICKPROF_DOCTOR_WORKLOAD_H
#define TICKPROF_DOCTOR_WORKLOAD_H

#include <stdbool.h>
#include <stdint.h>

// One thread each. Its name finds it in a profile, even if tickprof is stripped.
struct workload_part {
    const char *name;
    int64_t cpu_ns;
    bool in_system_calls;
};

enum { WORKLOAD_PART_COUNT = 3 };
extern const struct workload_part workload_parts[WORKLOAD_PART_COUNT];

bool workload_run_parts(void);

// Spins, and returns how long the one interruption that each interval brings typically is.
int64_t workload_measure_pause_ns(int64_t interval_ns);

struct workload_calls {
    int64_t count, disturbed; // The second failed with EINTR or came back short.
};

// Spends some dozens of intervals in polls, sleeps and large reads. Needs no signal, so none may be
// disturbed.
struct workload_calls workload_make_calls(int64_t interval_ns);

#endif
