#include "query/in_step.h"

#include <string.h>

static bool is_teardown(const struct report *report, const struct sample_row *sample) {
    if (sample->kind != SAMPLE_CLOCK) return false;
    uint32_t function_id = report_leaf(report, sample->stack_id)->function_id;
    return strcmp(PROFILE_ROW(&report->profile, functions, function_id)->name, LABEL_TEARDOWN) == 0;
}

// Unsampled time counts too: it is all that there is of a thread that never meets a tick.
bool in_step_has_sample(const struct report *report, const struct sample_row *sample) {
    int64_t since_ns = PROFILE_ROW(&report->profile, threads, sample->thread_id)->in_step_ns;
    return since_ns > 0 && sample->time_ns > since_ns && !is_teardown(report, sample);
}

void in_step_settle(struct report *report) {
    VECTOR_EACH (bucket, &report->buckets)
        if (bucket->is_in_step) report->total.in_step += bucket->amount.in_step = bucket->amount.value;
}
