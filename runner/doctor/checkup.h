// Records the built-in workload as a user would, and measures what came of it.
#ifndef TICKPROF_DOCTOR_CHECKUP_H
#define TICKPROF_DOCTOR_CHECKUP_H

#include "base/error.h"
#include "doctor/workload.h"

// The option of `tickprof doctor` that runs the workload, and prints the pause that it saw in nanoseconds
// and its two counts of calls.
#define CHECKUP_WORKLOAD_OPTION "run-workload"

struct checkup {
    int64_t tick_ns, interval_ns;
    int64_t part_sampled_ns[WORKLOAD_PART_COUNT];
    int64_t sample_count, whole_count;
    int64_t program_cpu_ns, runner_cpu_ns;
    int64_t added_pause_ns; // By one sample.
    bool needs_shield;
    struct workload_calls calls;
    char *trouble; // A line for each thing that was missed. Free it.
};

bool checkup_run(struct checkup *checkup, struct error *error);

#endif
