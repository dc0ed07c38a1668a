// CPU time by mode: user code, system calls, page faults and the kernel's other work.
//
// A tick has its own mode. Time that was read from a clock has none, so its split is an estimate: one that
// brings each run's total close to what getrusage has counted. Its kernel part is MODE_KERNEL.
#ifndef TICKPROF_QUERY_MODES_H
#define TICKPROF_QUERY_MODES_H

#include "query/report.h"

// Counts a sample of CPU time for its run, before any selection.
void modes_count(struct report *report, const struct sample_row *sample);

// False for a run that was recorded without them.
bool modes_are_in_run(const struct report *report, uint32_t run_id);

// Whether any sample has a mode, and no run lacks them.
bool modes_are_known(const struct report *report);

// Makes the estimates, once all is loaded. Where the report goes by mode, it also divides the buckets that
// have none, and keeps only the modes of its metric.
void modes_settle(struct report *report);

struct mode_times {
    int64_t of[MODE_COUNT];
    int64_t estimated; // A part of those.
};

// Adds nothing for a bucket that is not of CPU time.
void mode_times_add(struct mode_times *times, const struct report *report, const struct bucket *bucket);

static inline int64_t mode_times_kernel(const struct mode_times *times) {
    return times->of[MODE_SYSTEM_CALL] + times->of[MODE_FAULT] + times->of[MODE_KERNEL];
}

// Of all buckets.
struct mode_times modes_total(const struct report *report);

#endif
