// Long lists are flat arrays of integers, which keeps a million samples quick to parse. Times are
// microseconds, and values are in the steps of their unit.
#include "output/html/html.h"

#include "base/clock.h"
#include "base/text.h"
#include "output/diff/changes.h"
#include "output/json.h"
#include "output/source_text.h"
#include "output/views/views.h"
#include "query/call_tree.h"
#include "query/short_name.h"
#include "store/format.h"

#include <string.h>

#define MAX_GAP_LINES 20
#define MAX_WHOLE_NAME 40

struct output {
    const struct request *request;
    const struct report *report;
    const struct comparison *comparison;
    struct json *json;
    const struct groups *functions;
    struct groups sites;
    struct call_tree tree;
    bool *has_value; // By site. The page holds nothing of what the filters left out.
};

static int64_t microseconds(int64_t ns) { return (ns + NS_PER_US / 2) / NS_PER_US; }

// As in a terminal, so that a name takes one line.
static void write_name(const struct output *output, const char *text) {
    json_owned_text(output->json, NULL, text_escape(text));
}

static void write_summary(const struct output *output) {
    struct memory_stream stream;
    memory_stream_open(&stream);
    if (output->comparison)
        changes_print_head(output->comparison, &(struct page){.out = stream.file});
    else
        summary_print_head(output->report, &(struct page){.out = stream.file});
    json_owned_text(output->json, "summary", memory_stream_close(&stream));
    memory_stream_open(&stream);
    incidents_print(output->report, &(struct page){.out = stream.file});
    crashes_print(output->report, &(struct page){.out = stream.file});
    json_owned_text(output->json, "incidents", memory_stream_close(&stream));
    json_owned_text(output->json, "command", text_escape(output->report->profile.runs.items[0].command));
    json_text(output->json, "metric", output->report->metric.word);
    json_flag(output->json, "isComparison", output->comparison);
}

static void write_metric(const struct output *output) {
    const struct report *report = output->report;
    const struct chosen_metric *metric = &report->metric;
    const struct unit *unit = unit_of(metric->unit);
    int64_t per_sample = metric_is_duration(metric) ? report->profile.runs.items[0].interval_ns
                         : report->total.samples    ? labs(report->total.value / report->total.samples)
                                                    : 0;
    json_integer(output->json, "interval", unit_steps(metric->unit, per_sample));
    json_text(output->json, "title", metric->title);
    json_text(output->json, "unit", unit->step_name);
    json_text(output->json, "noun", unit->noun);
    json_text(output->json, "more", unit->more);
    json_text(output->json, "less", unit->less);
    json_flag(output->json, "isLevel", metric->kind == METRIC_LEVEL);
    json_text(output->json, "lanes",
              metric_includes(metric, METRIC_NAME_WAIT) ? "states"
              : metric_is_duration(metric)              ? "samples"
                                                        : "values");
}

static void write_function(const struct output *output, uint32_t group, const char *verdict) {
    uint32_t function_id = groups_frame(output->functions, group)->function_id;
    const struct profile_function *function = PROFILE_ROW(&output->report->profile, functions, function_id);
    char *label = output->comparison ? matching_label(&output->comparison->matching, group)
                                     : groups_label(output->functions, group);
    char *brief = strlen(label) > MAX_WHOLE_NAME ? short_name_bare(label) : memory_copy_string(label);
    write_name(output, label);
    write_name(output, brief);
    write_name(output, report_module_name(output->report, function_id));
    json_integer(output->json, NULL, function->file_id);
    json_integer(output->json, NULL, function->line);
    json_text(output->json, NULL, verdict ? verdict : "");
    free(brief);
    free(label);
}

// Writes the functions that have samples, and returns their numbers in that list by group.
static uint32_t *write_functions(const struct output *output) {
    size_t count = output->functions->members.count;
    const char **verdicts = (const char **)memory_zeroed(count, sizeof *verdicts);
    if (output->comparison)
        VECTOR_EACH (change, &output->comparison->changes)
            verdicts[change->group] = change_verdict(output->comparison, change);
    uint32_t *numbers = memory_zeroed(count, sizeof *numbers), written = 0;
    json_open_array(output->json, "functions");
    for (uint32_t site = 1; site < output->sites.members.count; site++) {
        uint32_t group = groups_of_frame(output->functions, groups_frame(&output->sites, site));
        if (!output->has_value[site] || numbers[group]) continue;
        numbers[group] = ++written;
        json_open_array(output->json, NULL);
        write_function(output, group, verdicts[group]);
        json_close_array(output->json);
    }
    json_close_array(output->json);
    free((void *)verdicts);
    return numbers;
}

static void write_code(const struct output *output) {
    uint32_t *numbers = write_functions(output);
    json_open_array(output->json, "sites");
    for (uint32_t site = 1; site < output->sites.members.count; site++) {
        const struct profile_frame *frame = groups_frame(&output->sites, site);
        json_integer(output->json, NULL, numbers[groups_of_frame(output->functions, frame)]);
        json_integer(output->json, NULL, frame->file_id);
        json_integer(output->json, NULL, frame->line);
    }
    json_close_array(output->json);
    json_open_array(output->json, "nodes");
    for (size_t node = 1; node < output->tree.nodes.count; node++) {
        json_integer(output->json, NULL, output->tree.nodes.items[node].parent);
        json_integer(output->json, NULL, output->tree.nodes.items[node].group);
    }
    json_close_array(output->json);
    free(numbers);
}

typedef VECTOR(uint32_t) line_list;

static void write_excerpt(const struct output *output, uint32_t file_id, const line_list *sampled) {
    struct source_text text = source_text_find(PROFILE_ROW(&output->report->profile, files, file_id),
                                               &output->request->source_folders, SOURCE_FOR_SHARING);
    char *warning = source_text_warning(&text);
    if (warning) json_owned_text(output->json, "warning", warning);
    bool *is_shown = memory_zeroed(text.lines.count + 1, sizeof *is_shown);
    VECTOR_EACH (number, sampled)
        if (*number && *number <= text.lines.count) is_shown[*number] = true;
    source_text_widen(is_shown, text.lines.count + 1, MAX_GAP_LINES);
    json_open_array(output->json, "lines");
    for (size_t number = 1; number <= text.lines.count; number++) {
        if (!is_shown[number]) continue;
        char *line = source_text_line(&text, number);
        json_open_array(output->json, NULL);
        json_integer(output->json, NULL, (int64_t)number);
        write_name(output, line);
        json_close_array(output->json);
        free(line);
    }
    json_close_array(output->json);
    free(is_shown);
    source_text_free(&text);
}

static void write_files(const struct output *output) {
    const struct profile *profile = &output->report->profile;
    line_list *sampled = memory_zeroed(profile->files.count + 1, sizeof *sampled);
    for (uint32_t site = 1; site < output->sites.members.count; site++) {
        if (!output->has_value[site]) continue;
        const struct profile_frame *frame = groups_frame(&output->sites, site);
        const struct profile_function *function = PROFILE_ROW(profile, functions, frame->function_id);
        VECTOR_PUSH(&sampled[frame->file_id], frame->line);
        VECTOR_PUSH(&sampled[function->file_id], function->line);
    }
    json_open_array(output->json, "files");
    for (uint32_t id = 0; id <= profile->files.count; id++) {
        bool is_used = id && sampled[id].count;
        json_open_object(output->json, NULL);
        json_owned_text(output->json, "path",
                        text_escape(is_used ? report_file_path(output->report, id) : ""));
        if (is_used && !output->request->omits_source) write_excerpt(output, id, &sampled[id]);
        json_close_object(output->json);
        VECTOR_FREE(&sampled[id]);
    }
    json_close_array(output->json);
    free(sampled);
}

static void write_span(const struct output *output, int64_t start_ns, int64_t end_ns) {
    json_integer(output->json, NULL, microseconds(start_ns));
    json_integer(output->json, NULL, end_ns == ROW_UNKNOWN ? ROW_UNKNOWN : microseconds(end_ns));
}

static void write_processes(const struct output *output) {
    const struct report *report = output->report;
    bool *is_shown = memory_zeroed(report->profile.processes.count + 1, sizeof *is_shown);
    VECTOR_EACH (bucket, &report->buckets) is_shown[report_process_of(report, bucket->thread_id)->id] = true;
    json_open_array(output->json, "processes");
    PROFILE_EACH (process, &report->profile, processes) {
        if (report->is_narrowed && !is_shown[process->id]) continue;
        json_open_array(output->json, NULL);
        json_integer(output->json, NULL, process->id);
        json_integer(output->json, NULL, process->parent_id);
        json_integer(output->json, NULL, process->pid);
        json_integer(output->json, NULL, PROFILE_ROW(&report->profile, runs, process->run_id)->rank);
        write_name(output, report_command(report, process->id));
        write_span(output, process->start_ns, report_end_of(report, process));
        json_close_array(output->json);
    }
    json_close_array(output->json);
    free(is_shown);
}

static void write_thread(const struct output *output, const struct thread_row *thread, size_t first,
                         size_t end) {
    const struct report *report = output->report;
    json_open_array(output->json, NULL);
    json_integer(output->json, NULL, report_process_of(report, thread->id)->id);
    json_integer(output->json, NULL, thread->tid);
    write_name(output, thread->name);
    write_span(output, thread->start_ns, thread->end_ns);
    json_flag(output->json, NULL, output->comparison && matching_side_of(report, thread->id) == BEFORE);
    json_open_array(output->json, NULL);
    for (int64_t last_us = 0; first < end && !ferror(output->request->page.out); first++) {
        const struct timed_sample *sample = &report->timeline.items[first];
        json_integer(output->json, NULL, microseconds(sample->time_ns) - last_us);
        json_integer(output->json, NULL, output->tree.leaves[sample->bucket]);
        json_integer(output->json, NULL, unit_steps(report->metric.unit, sample->value));
        json_integer(output->json, NULL, report->buckets.items[sample->bucket].scope_id);
        last_us = microseconds(sample->time_ns);
    }
    json_close_array(output->json);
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
        write_name(output, task->name);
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

void html_write_data(const struct request *request, const struct comparison *comparison) {
    const struct report *report = request->report;
    struct groups own_functions = comparison ? (struct groups){0} : groups_build(report, KEY_FUNCTION);
    struct output output = {.request = request,
                            .report = report,
                            .comparison = comparison,
                            .json = json_start(request->page.out, JSON_IN_SCRIPT),
                            .functions = comparison ? &comparison->matching.groups : &own_functions,
                            .sites = groups_build(report, KEY_LINE)};
    output.tree = call_tree_build(&output.sites);
    output.has_value = memory_zeroed(output.sites.members.count, sizeof *output.has_value);
    VECTOR_EACH (node, &output.tree.nodes) output.has_value[node->group] = true;

    write_summary(&output);
    write_metric(&output);
    write_code(&output);
    write_files(&output);
    write_processes(&output);
    write_tasks(&output);
    write_threads(&output);
    json_finish(output.json);

    free(output.has_value);
    call_tree_free(&output.tree);
    groups_free(&output.sites);
    groups_free(&own_functions);
}
