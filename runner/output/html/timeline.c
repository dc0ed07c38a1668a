#include "output/html/timeline.h"

#include "base/clock.h"
#include "output/diff/matching.h"
#include "store/format.h"

enum { MIN_MEAN_STEPS = 100 };

struct output {
    const struct request *request;
    const struct report *report;
    struct json *json;
    const uint32_t *leaves;
    bool is_comparison;
    int64_t *sums; // So far, by bucket; or NULL. See steps_of.
};

static int64_t microseconds(int64_t ns) { return (ns + NS_PER_US / 2) / NS_PER_US; }

// A block can be made and freed within a microsecond, so the heap's samples keep their nanoseconds.
static bool has_exact_times(const struct report *report) {
    return report->metric.is_of_heap || metric_is_resident(&report->metric);
}

static bool has_durations(const struct report *report) {
    return report->metric.is_of_heap && report->metric.kind == METRIC_SUM;
}

static void write_span(const struct output *output, int64_t start_ns, int64_t end_ns) {
    json_integer(output->json, NULL, microseconds(start_ns));
    json_integer(output->json, NULL, end_ns == ROW_UNKNOWN ? ROW_UNKNOWN : microseconds(end_ns));
}

static void write_processes(const struct output *output) {
    const struct report *report = output->report;
    bool *is_shown = memory_zeroed(report->profile.processes.count + 1, sizeof *is_shown);
    VECTOR_EACH (bucket, &report->buckets) is_shown[report_process_of(report, bucket->thread_id)->id] = true;
    VECTOR_EACH (bucket, &report->heap.buckets)
        is_shown[report_process_of(report, bucket->thread_id)->id] |= !bucket->is_left_out;
    json_open_array(output->json, "processes");
    PROFILE_EACH (process, &report->profile, processes) {
        if (report->is_narrowed && !is_shown[process->id]) continue;
        json_open_array(output->json, NULL);
        json_integer(output->json, NULL, process->id);
        json_integer(output->json, NULL, process->parent_id);
        json_integer(output->json, NULL, process->pid);
        json_integer(output->json, NULL, PROFILE_ROW(&report->profile, runs, process->run_id)->rank);
        json_name(output->json, NULL, report_command(report, process->id));
        write_span(output, process->start_ns, report_end_of(report, process));
        json_close_array(output->json);
    }
    json_close_array(output->json);
    free(is_shown);
}

// Rounding each value would distort the sums of small ones, and keep a level from returning to zero.
static bool needs_running_sums(const struct report *report) {
    int64_t least_steps = MIN_MEAN_STEPS * (int64_t)report->timeline.count;
    return report->metric.kind == METRIC_LEVEL ||
           unit_steps(report->metric.unit, report->total.value) < least_steps;
}

static int64_t steps_of(const struct output *output, const struct timed_sample *sample) {
    enum metric_unit unit = output->report->metric.unit;
    if (!output->sums) return unit_steps(unit, sample->value);
    int64_t *sum = &output->sums[sample->bucket], before = unit_steps(unit, *sum);
    return unit_steps(unit, *sum += sample->value) - before;
}

// The times of the first and the last sample in step with the tick, or nothing.
static void write_period_in_step(const struct output *output, size_t first, size_t end) {
    const struct timed_sample *samples = output->report->timeline.items;
    const struct bucket *buckets = output->report->buckets.items;
    while (first < end && !buckets[samples[first].bucket].is_in_step) first++;
    while (first < end && !buckets[samples[end - 1].bucket].is_in_step) end--;
    if (first < end) write_span(output, samples[first].time_ns, samples[end - 1].time_ns);
}

static void write_thread(const struct output *output, const struct thread_row *thread, size_t first,
                         size_t end) {
    const struct report *report = output->report;
    json_open_array(output->json, NULL);
    json_integer(output->json, NULL, report_process_of(report, thread->id)->id);
    json_integer(output->json, NULL, thread->tid);
    json_name(output->json, NULL, thread->name);
    write_span(output, thread->start_ns, thread->end_ns);
    json_flag(output->json, NULL, output->is_comparison && matching_side_of(report, thread->id) == BEFORE);
    json_open_array(output->json, NULL);
    int64_t last_time = 0;
    bool is_exact = has_exact_times(report);
    for (size_t index = first; index < end && !ferror(output->request->page.out); index++) {
        const struct timed_sample *sample = &report->timeline.items[index];
        int64_t time = is_exact ? sample->time_ns : microseconds(sample->time_ns);
        json_integer(output->json, NULL, time - last_time);
        json_integer(output->json, NULL, output->leaves[sample->bucket]);
        json_integer(output->json, NULL, steps_of(output, sample));
        json_integer(output->json, NULL, report->buckets.items[sample->bucket].scope_id);
        if (has_durations(report)) json_integer(output->json, NULL, sample->duration_us);
        last_time = time;
    }
    json_close_array(output->json);
    write_period_in_step(output, first, end);
    json_close_array(output->json);
}

// A thread without samples is there for its states.
static void write_threads(const struct output *output) {
    const struct report *report = output->report;
    uint32_t *numbers = memory_zeroed(report->profile.threads.count + 1, sizeof *numbers), written = 0;
    size_t first = 0;
    json_open_array(output->json, "threads");
    PROFILE_EACH (thread, &report->profile, threads) {
        bool has_samples = first < report->timeline.count && report_thread_at(report, first) == thread->id;
        if (!has_samples && (!thread->has_states || report->is_narrowed)) continue;
        size_t end = has_samples ? report_end_of_thread(report, first) : first;
        write_thread(output, thread, first, end);
        numbers[thread->id] = ++written;
        first = end;
    }
    json_close_array(output->json);
    json_open_array(output->json, "states");
    VECTOR_EACH (state, &report->states) {
        if (!numbers[state->thread_id]) continue;
        json_integer(output->json, NULL, numbers[state->thread_id] - 1);
        json_integer(output->json, NULL, state->kind);
        write_span(output, state->start_ns, state->end_ns);
        json_integer(output->json, NULL, microseconds(state->ns));
    }
    json_close_array(output->json);
    free(numbers);
}

static void write_tasks(const struct output *output) {
    const struct profile *profile = &output->report->profile;
    json_open_array(output->json, "tasks");
    PROFILE_EACH (task, profile, tasks) {
        json_open_array(output->json, NULL);
        json_text(output->json, NULL, format_task_kinds[task->kind]);
        json_name(output->json, NULL, task->name);
        json_integer(output->json, NULL, task->count);
        json_integer(output->json, NULL, microseconds(task->elapsed_ns));
        json_close_array(output->json);
    }
    json_close_array(output->json);
    json_open_array(output->json, "scopes");
    PROFILE_EACH (scope, profile, scopes) {
        json_integer(output->json, NULL, scope->parent_id);
        json_integer(output->json, NULL, scope->task_id);
    }
    json_close_array(output->json);
    json_open_array(output->json, "spans");
    PROFILE_EACH (span, profile, spans) {
        if (!filter_admits_span(output->report, &output->request->filters, span)) continue;
        json_integer(output->json, NULL, span->task_id);
        write_span(output, span->start_ns, span->start_ns + span->duration_ns);
        json_decimal(output->json, NULL, text_real(span->value).text);
    }
    json_close_array(output->json);
}

void html_write_timeline(const struct request *request, struct json *json, const uint32_t *leaves,
                         bool is_comparison) {
    const struct report *report = request->report;
    int64_t *sums = needs_running_sums(report) ? memory_zeroed(report->buckets.count, sizeof *sums) : NULL;
    const struct output output = {request, report, json, leaves, is_comparison, sums};
    json_integer(json, "timeScale", has_exact_times(report) ? NS_PER_US : 1);
    json_flag(json, "hasDurations", has_durations(report));
    write_processes(&output);
    write_tasks(&output);
    write_threads(&output);
    free(sums);
}
