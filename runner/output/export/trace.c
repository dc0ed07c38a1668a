// Chrome's trace events. A process has a track of the programs that it ran, and each of its threads has one
// of the function that was running at each sample. Tasks may overlap, so they are asynchronous events.
// The samples of a metric that is no duration are instants, and each process has a counter of their sum so
// far. A profile of the heap has two more, with any metric: the heap and resident memory.
#include "output/export/formats.h"

#include "base/clock.h"
#include "base/text.h"
#include "output/json.h"
#include "output/memory_curves.h"
#include "output/unreliable.h"
#include "store/format.h"

#include <inttypes.h>
#include <sys/param.h>

#define TRACK_OF_PROGRAMS 0

enum { MEMORY_COLUMNS = 50000 }; // A viewer can zoom in, but not hold a point for each block.

struct output {
    const struct report *report;
    struct json *json;
    int64_t *pids;      // By process id; 0 for one that is left out.
    uint32_t *main_ids; // By run id: the process that shows what belongs to the whole run.
    struct map ends;    // By track: the end of its last slice, plus one.
};

// A pid that another host or an earlier process has used is replaced by one beyond the kernel's range.
static int64_t *choose_pids(const struct report *report) {
    enum { BEYOND_KERNEL = 1 << 22 };
    int64_t *pids = memory_zeroed(report->profile.processes.count + 1, sizeof *pids);
    VECTOR_EACH (bucket, &report->buckets) pids[report_process_of(report, bucket->thread_id)->id] = true;
    VECTOR_EACH (bucket, &report->heap.buckets)
        pids[report_process_of(report, bucket->thread_id)->id] |= !bucket->is_left_out;
    struct map used = {0};
    PROFILE_EACH (process, &report->profile, processes) {
        if (report->is_narrowed && !pids[process->id]) continue;
        bool is_free =
            process->pid > 0 && process->pid <= BEYOND_KERNEL && !map_get(&used, MAP_KEY(process->pid, 0));
        pids[process->id] = is_free ? process->pid : BEYOND_KERNEL + (int64_t)process->id;
        map_put(&used, MAP_KEY(process->pid, 0), true);
    }
    map_free(&used);
    return pids;
}

static void open_event(const struct output *output, const char *phase, const char *name, uint32_t process_id,
                       int64_t tid) {
    json_open_object(output->json, NULL);
    json_text(output->json, "ph", phase);
    json_text(output->json, "name", name);
    json_integer(output->json, "pid", output->pids[process_id]);
    json_integer(output->json, "tid", tid);
}

static void close_event(const struct output *output, const char *argument, const char *value) {
    json_open_object(output->json, "args");
    json_text(output->json, argument, value);
    json_close_object(output->json);
    json_close_object(output->json);
}

// The slices of a track must come in order; each is cut so that it overlaps no earlier one.
static bool open_slice(struct output *output, const char *category, const char *name, uint32_t process_id,
                       int64_t tid, int64_t start_ns, int64_t end_ns) {
    const struct report_options *options = &output->report->options;
    if (options->has_period) start_ns = MAX(start_ns, options->from_ns), end_ns = MIN(end_ns, options->to_ns);
    int64_t earliest_us = MAX((int64_t)map_get(&output->ends, MAP_KEY(process_id, tid)) - 1, 0);
    int64_t start_us = MAX(start_ns / NS_PER_US, earliest_us), end_us = end_ns / NS_PER_US;
    if (end_us <= start_us) return false;
    map_put(&output->ends, MAP_KEY(process_id, tid), (uint64_t)end_us + 1);
    open_event(output, "X", name, process_id, tid);
    json_text(output->json, "cat", category);
    json_integer(output->json, "ts", start_us);
    json_integer(output->json, "dur", end_us - start_us);
    return true;
}

static void write_process(const struct output *output, const struct process_row *process) {
    int64_t rank = PROFILE_ROW(&output->report->profile, runs, process->run_id)->rank;
    const char *command = report_command(output->report, process->id);
    char *name = rank == ROW_UNKNOWN ? memory_copy_string(command)
                                     : memory_format("rank %" PRId64 ": %s", rank, command);
    open_event(output, "M", "process_name", process->id, TRACK_OF_PROGRAMS);
    close_event(output, "name", name);
    open_event(output, "M", "thread_name", process->id, TRACK_OF_PROGRAMS);
    close_event(output, "name", "programs");
    free(name);
}

static void write_programs(struct output *output) {
    const struct profile *profile = &output->report->profile;
    int64_t *process_ends_ns = memory_zeroed(profile->processes.count + 1, sizeof *process_ends_ns);
    int64_t *ends_ns = memory_zeroed(profile->programs.count + 1, sizeof *ends_ns);
    PROFILE_EACH (process, profile, processes)
        process_ends_ns[process->id] =
            MAX(report_end_of(output->report, process),
                process->start_ns + MAX(process->cpu_ns, 0) * (process->end_ns == ROW_UNKNOWN));
    for (size_t id = profile->programs.count; id > 0; id--) {
        const struct program_row *program = PROFILE_ROW(profile, programs, id);
        ends_ns[id] = process_ends_ns[program->process_id];
        process_ends_ns[program->process_id] = program->start_ns;
    }
    PROFILE_EACH (program, profile, programs)
        if (output->pids[program->process_id] &&
            open_slice(output, "program", program->name, program->process_id, TRACK_OF_PROGRAMS,
                       program->start_ns, ends_ns[program->id]))
            close_event(output, "command", program->command);
    free(ends_ns);
    free(process_ends_ns);
}

static uint32_t function_at(const struct report *report, const struct timed_sample *sample) {
    return report_leaf(report, report->buckets.items[sample->bucket].stack_id)->function_id;
}

static uint32_t thread_at(const struct report *report, const struct timed_sample *sample) {
    return report->buckets.items[sample->bucket].thread_id;
}

// A track has its thread's last name, so a slice under another one tells it.
static void close_function_slice(const struct output *output, uint32_t function_id, uint32_t thread_id) {
    const struct thread_row *thread = PROFILE_ROW(&output->report->profile, threads, thread_id);
    json_open_object(output->json, "args");
    json_text(output->json, "module", report_module_name(output->report, function_id));
    if (thread->stored_id) json_text(output->json, "thread", thread->name);
    json_close_object(output->json);
    json_close_object(output->json);
}

// What a clock measured happened at no known time.
static bool has_time(const struct report *report, const struct timed_sample *sample) {
    return report->buckets.items[sample->bucket].amount.samples;
}

// Estimates have no order, so one slice covers them. Returns the sample after the last.
static const struct timed_sample *write_estimates(struct output *output, uint32_t thread_id,
                                                  const struct timed_sample *first,
                                                  const struct timed_sample *end) {
    const struct report *report = output->report;
    const struct timed_sample *last = first;
    for (const struct timed_sample *next = first; next < end && !has_time(report, next); next++)
        if (report->buckets.items[next->bucket].is_estimate) last = next;
    if (open_slice(output, "function", "[estimated]", report_process_of(report, thread_id)->id,
                   PROFILE_ROW(&report->profile, threads, thread_id)->tid, first->time_ns - first->value,
                   last->time_ns))
        close_event(output, "reason", "in step with the tick, before the move to the fine clock");
    return last + 1;
}

// A sample stands for the time before it.
static void write_slices(struct output *output, uint32_t thread_id, const struct timed_sample *next,
                         const struct timed_sample *end) {
    const struct report *report = output->report;
    const struct thread_row *thread = PROFILE_ROW(&report->profile, threads, thread_id);
    uint32_t process_id = report_process_of(report, thread_id)->id;
    while (next < end) {
        const struct timed_sample *first = next++, *last = first;
        if (report->buckets.items[first->bucket].is_estimate)
            next = write_estimates(output, thread_id, first, end);
        if (!has_time(report, first)) continue;
        uint32_t function_id = function_at(report, first);
        for (; next < end; next++) {
            if (report->buckets.items[next->bucket].is_estimate) break;
            if (!has_time(report, next)) continue;
            if (function_at(report, next) != function_id ||
                thread_at(report, next) != thread_at(report, first) ||
                next->time_ns - last->time_ns > next->value * 3 / 2)
                break;
            last = next;
        }
        char *label = report_function_label(report, function_id);
        if (open_slice(output, "function", label, process_id, thread->tid,
                       MAX(first->time_ns - first->value, thread->start_ns), last->time_ns))
            close_function_slice(output, function_id, thread_at(report, first));
        free(label);
    }
}

static void write_time(const struct output *output, int64_t time_ns) {
    json_decimal(output->json, "ts", text_real((double)time_ns / NS_PER_US).text);
}

// Ends an event with a value of the metric as its argument.
static void close_with_value(const struct output *output, int64_t value) {
    enum metric_unit unit = output->report->metric.unit;
    json_open_object(output->json, "args");
    json_integer(output->json, unit_of(unit)->step_name, unit_steps(unit, value));
    json_close_object(output->json);
    json_close_object(output->json);
}

// A level's changes before the period count too, but are not shown.
static int64_t period_start_ns(const struct report *report) {
    return report->options.has_period ? report->options.from_ns : INT64_MIN;
}

// DevTools shows an instant only with the phase in capitals.
static void write_instants(const struct output *output, uint32_t thread_id, const struct timed_sample *next,
                           const struct timed_sample *end) {
    const struct report *report = output->report;
    for (; next < end; next++) {
        if (next->time_ns < period_start_ns(report)) continue;
        char *label = report_function_label(report, function_at(report, next));
        open_event(output, "I", label, report_process_of(report, thread_id)->id,
                   PROFILE_ROW(&report->profile, threads, thread_id)->tid);
        json_text(output->json, "cat", "function");
        json_text(output->json, "s", "t");
        write_time(output, next->time_ns);
        close_with_value(output, next->value);
        free(label);
    }
}

static void write_thread(struct output *output, size_t first, size_t end) {
    const struct report *report = output->report;
    const struct thread_row *thread = PROFILE_ROW(&report->profile, threads, report_thread_at(report, first));
    const struct timed_sample *samples = report->timeline.items;
    open_event(output, "M", "thread_name", report_process_of(report, thread->id)->id, thread->tid);
    bool is_in_step = unreliable_is_among(report, &samples[first], &samples[end]);
    char *name = memory_format("%s%s", thread->name, is_in_step ? " " UNRELIABLE_LABEL : "");
    close_event(output, "name", name);
    free(name);
    if (metric_is_duration(&report->metric))
        write_slices(output, thread->id, &samples[first], &samples[end]);
    else
        write_instants(output, thread->id, &samples[first], &samples[end]);
}

struct counter_step {
    uint32_t process_id;
    int64_t time_ns, value;
};

static int compare_steps(const void *left_item, const void *right_item) {
    const struct counter_step *left = left_item, *right = right_item;
    return left->process_id != right->process_id ? COMPARE(left->process_id, right->process_id)
                                                 : COMPARE(left->time_ns, right->time_ns);
}

static void write_counters(const struct output *output) {
    const struct report *report = output->report;
    VECTOR(struct counter_step) steps = {0};
    for (size_t index = 0; index < report->timeline.count; index++) {
        const struct timed_sample *sample = &report->timeline.items[index];
        VECTOR_PUSH(&steps, {report_process_of(report, report_thread_at(report, index))->id,
                             MAX(sample->time_ns, period_start_ns(report)), sample->value});
    }
    VECTOR_SORT(&steps, compare_steps);
    int64_t sum = 0;
    VECTOR_EACH (step, &steps) {
        sum = step->value + (step > steps.items && step[-1].process_id == step->process_id ? sum : 0);
        if (step + 1 < steps.items + steps.count && compare_steps(step, step + 1) == 0) continue;
        open_event(output, "C", report->metric.title, step->process_id, TRACK_OF_PROGRAMS);
        json_text(output->json, "cat", "metric");
        write_time(output, step->time_ns);
        close_with_value(output, sum);
    }
    VECTOR_FREE(&steps);
}

// What a process holds when the period begins is its first point.
static void write_curve(const struct output *output, const char *name, uint32_t process_id,
                        const memory_curve *curve) {
    int64_t start_ns = period_start_ns(output->report), last_ns = INT64_MIN;
    VECTOR_EACH (point, curve) {
        bool is_last = point + 1 == curve->items + curve->count;
        if (point->time_ns < start_ns && (is_last ? !point->bytes : point[1].time_ns <= start_ns)) continue;
        last_ns = MAX(MAX(point->time_ns, start_ns), last_ns + 1); // A viewer shows one point of each time.
        open_event(output, "C", name, process_id, TRACK_OF_PROGRAMS);
        json_text(output->json, "cat", "memory");
        write_time(output, last_ns);
        json_open_object(output->json, "args");
        json_integer(output->json, "bytes", point->bytes);
        json_close_object(output->json);
        json_close_object(output->json);
    }
}

static void write_memory(const struct output *output, const char *name, enum heap_value level) {
    memory_curve_list curves = memory_curves_build(output->report, level, MEMORY_COLUMNS);
    for (uint32_t id = 1; id < curves.count; id++)
        if (output->pids[id]) write_curve(output, name, id, &curves.items[id]);
    memory_curves_free(&curves);
}

static void open_point(const struct output *output, const char *phase, const struct span_row *span,
                       int64_t time_ns) {
    const struct report *report = output->report;
    const struct task_row *task = PROFILE_ROW(&report->profile, tasks, span->task_id);
    uint32_t process_id =
        span->thread_id ? report_process_of(report, span->thread_id)->id : output->main_ids[task->run_id];
    open_event(output, phase, task->name, process_id,
               span->thread_id ? PROFILE_ROW(&report->profile, threads, span->thread_id)->tid
                               : TRACK_OF_PROGRAMS);
    json_text(output->json, "cat", format_task_kinds[task->kind]);
    write_time(output, time_ns);
}

static void write_span(const struct output *output, const struct span_row *span) {
    const struct task_row *task = PROFILE_ROW(&output->report->profile, tasks, span->task_id);
    if (task->kind == TASK_COUNTER) {
        open_point(output, "C", span, span->start_ns);
        json_open_object(output->json, "args");
        json_decimal(output->json, "value", text_real(span->value).text);
        json_close_object(output->json);
        json_close_object(output->json);
    } else if (task->kind == TASK_MARK) {
        open_point(output, "i", span, span->start_ns);
        json_text(output->json, "s", span->thread_id ? "t" : "g");
        close_event(output, "domain", task->domain);
    } else {
        for (int is_end = 0; is_end <= 1; is_end++) {
            open_point(output, is_end ? "e" : "b", span, span->start_ns + is_end * span->duration_ns);
            json_owned_text(output->json, "id",
                            memory_format("0x%tx", span - output->report->profile.spans.items + 1));
            close_event(output, "domain", task->domain);
        }
    }
}

static void write_spans(struct output *output, const filter_list *filters) {
    const struct profile *profile = &output->report->profile;
    output->main_ids = memory_zeroed(profile->runs.count + 1, sizeof *output->main_ids);
    PROFILE_EACH (process, profile, processes)
        if (!output->main_ids[process->run_id] && output->pids[process->id])
            output->main_ids[process->run_id] = process->id;
    PROFILE_EACH (span, profile, spans)
        if (filter_admits_span(output->report, filters, span)) write_span(output, span);
    free(output->main_ids);
}

static void write_warning(const struct output *output) {
    char *warning = unreliable_warning(output->report);
    if (!warning) return;
    json_open_object(output->json, "metadata");
    json_owned_text(output->json, "warning", warning);
    json_close_object(output->json);
}

bool trace_print(const struct request *request) {
    const struct report *report = request->report;
    struct output output = {
        .report = report, .json = json_start(request->page.out, JSON_COMPACT), .pids = choose_pids(report)};
    json_open_array(output.json, "traceEvents");
    PROFILE_EACH (process, &report->profile, processes)
        if (output.pids[process->id]) write_process(&output, process);
    write_programs(&output);
    write_spans(&output, &request->filters);
    for (size_t first = 0, end; first < report->timeline.count && !ferror(request->page.out); first = end) {
        end = report_end_of_thread(report, first);
        write_thread(&output, first, end);
    }
    bool has_memory = heap_is_known(&report->profile);

    // The peak's samples stop at the peak, so their sum would be a false heap from there on.
    if (!metric_is_duration(&report->metric) && !report->metric.is_peak) write_counters(&output);
    if (has_memory) {
        write_memory(&output, "Heap", HEAP_LEAKED);
        write_memory(&output, "Resident", HEAP_RESIDENT);
    }
    json_close_array(output.json);
    json_text(output.json, "displayTimeUnit", "ms");
    write_warning(&output);
    json_finish(output.json);
    if (has_memory && !report->metric.is_of_heap) formats_note_unseen_heap(request);
    map_free(&output.ends);
    free(output.pids);
    return true;
}
