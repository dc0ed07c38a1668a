// What the selected CPU time went to, in the broad classes that the summary and its findings speak of. They
// read the report's buckets only through this.
#ifndef TICKPROF_OUTPUT_VIEWS_TIME_USE_H
#define TICKPROF_OUTPUT_VIEWS_TIME_USE_H

#include "query/report.h"

struct time_use {
    bool is_of_whole_runs; // So that it can be set against the runs' totals.
    int64_t sampled_ns, start_up_ns, teardown_ns, unsampled_ns;
    int64_t estimated_ns; // A part of the first: from before threads were moved to the fine clock.
    int64_t sample_count, whole_stack_count;

    int64_t launching_ns; // In the calls that start a process or a program.
    int64_t allocating_ns;
    uint32_t allocator_function_id; // The one through which most of that went.
    uint32_t top_module_id;
    int64_t top_module_ns;

    int64_t working_threads;  // With samples.
    int64_t busiest_ns;       // Sampled, in the busiest thread of each run.
    int64_t brief_threads_ns; // In threads too short-lived for their run-queue delay to be seen.

    // In Python threads that may share a GIL, without the busiest of each process.
    int64_t rival_python_ns;
};

// All zero where the report's metric does not include CPU time.
struct time_use time_use_of(const struct report *report);

#endif
