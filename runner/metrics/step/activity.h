// How much a thread works, by the kernel's own exact count, which does not depend on ticks.
#ifndef TICKPROF_METRICS_STEP_ACTIVITY_H
#define TICKPROF_METRICS_STEP_ACTIVITY_H

#include "model/objects.h"
#include "os/proc.h"

// A zeroed one has never been read.
struct activity {
    pid_t pid, tid;                // As the runner sees them; zero where unknown.
    struct proc_schedule schedule; // At `read_ns`.
    uint64_t read_ns;

    // Between the last two readings.
    double running_share; // Of all the time.
    double duty;          // The same, of the time in which it did not wait for a CPU.
    bool is_crowded;      // It has often waited for one.
};

// False at the first reading. A thread that cannot be read counts as idle.
bool activity_read(struct activity *activity, const struct thread *thread);

#endif
