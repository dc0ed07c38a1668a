// One screenful about a run, which `record` prints too; and its head alone, with every figure.
#include "output/views/views.h"

#include "base/memory.h"
#include "base/text.h"
#include "domain/run_scope.h"
#include "output/unreliable.h"
#include "output/views/mode_use.h"
#include "output/views/snapshot.h"
#include "output/views/system_lines.h"
#include "output/views/unnamed_code.h"
#include "query/waits.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#define TOP_FUNCTION_COUNT 10
#define COLUMNS_IN_LOGS 200
#define MIN_FOLDED_PERCENT 25 // That much, in many small functions, fills most of the top ten.

static void print_times(const struct report *report, const struct run_totals *runs,
                        const struct time_use *use, const struct page *page) {
    const struct profile *profile = &report->profile;
    if (runs->are_repeats && runs->finished)
        page_print_line(page, "Elapsed:    %s a run on average, from %s to %s",
                        text_duration(runs->mean_ns).text, text_duration(runs->shortest_ns).text,
                        text_duration(runs->elapsed_ns).text);
    else
        page_print_line(page, "Elapsed:    %s%s", runs->finished ? "" : "at least ",
                        text_duration(runs->elapsed_ns).text);
    if (runs->paused_ns)
        page_print_line(page, "Paused:     %s%s, left out of all that follows",
                        text_duration(runs->paused_ns).text, profile->runs.count > 1 ? " over all runs" : "");
    int64_t process_count = (int64_t)profile->processes.count;
    page_print_line(page, "CPU time:   %s%s in %s process%s", runs->cpu_is_lower_bound ? "at least " : "",
                    text_duration(runs->cpu_ns).text, text_count(process_count).text,
                    process_count == 1 ? "" : "es");
    if (report->is_narrowed)
        page_print_line(page, "Selected:   %s (%s)", unit_text(report->metric.unit, report->total.value).text,
                        text_percent(report->total.value, report->whole).text);
    if (!runs->cpu_is_known || runs->cpu_ns == 0 || !use->is_of_whole_runs) return;
    if (system_lines_print_accounted(report, runs, page)) return;
    page_print_line(page, "Accounted:  %s (%s sampled, %s start-up, %s teardown, %s unsampled)",
                    text_percent(profile_total(profile, METRIC_NAME_CPU), runs->cpu_ns).text,
                    text_percent(use->sampled_ns, runs->cpu_ns).text,
                    text_percent(use->start_up_ns, runs->cpu_ns).text,
                    text_percent(use->teardown_ns, runs->cpu_ns).text,
                    text_percent(use->unsampled_ns, runs->cpu_ns).text);
}

static bool is_found_too_short(const struct snapshot_view *snapshot) {
    VECTOR_EACH (finding, &snapshot->findings)
        if (strcmp(finding->name, FINDING_TOO_SHORT) == 0) return true;
    return false;
}

static void print_samples(const struct snapshot_view *snapshot, const struct page *page) {
    const struct run_row *run = &snapshot->report->profile.runs.items[0];
    const struct time_use *use = &snapshot->use;
    struct short_text interval = text_duration(run->interval_ns);
    if (!use->sample_count) {
        page_print_line(page, "Samples:    none, at an interval of %s", interval.text);
        return;
    }
    page_print_line(page, "Samples:    %s at an interval of %s; %s have whole stacks",
                    text_count(use->sample_count).text, interval.text,
                    text_percent(use->whole_stack_count, use->sample_count).text);
    if (use->estimated_ns)
        page_print_line(
            page,
            "            Periodic work was sampled more often, by the fine clock; its first %s is estimated.",
            text_duration(use->estimated_ns).text);
    if (use->sample_count < ENOUGH_SAMPLES && !is_found_too_short(snapshot) &&
        !findings_is_about_heap(snapshot->report))
        page_print_line(page,
                        "            Too few samples to judge by: profile a longer run, or use --repeat.");
}

static void print_metric(const struct report *report, const struct page *page) {
    const struct chosen_metric *metric = &report->metric;
    if (metric->is_of_heap && heap_is_wholly_unseen(&report->profile, 1, UINT32_MAX)) return;
    page_print_line(page, "Metric:     %s%s, %s %s", metric->word, unit_of(metric->unit)->noun,
                    unit_text(metric->unit, report->whole).text,
                    metric->kind == METRIC_LEVEL ? request_level_time(report).text : "in all");
}

static void print_runs(const struct report *report, int64_t host_count, const struct page *page) {
    const struct profile *profile = &report->profile;
    int64_t lowest = INT64_MAX, highest = ROW_UNKNOWN;
    PROFILE_EACH (run, profile, runs) {
        if (run->rank != ROW_UNKNOWN) lowest = MIN(lowest, run->rank);
        highest = MAX(highest, run->rank);
    }
    struct short_text ranks = {""};
    if (highest != ROW_UNKNOWN)
        snprintf(ranks.text, sizeof ranks.text, ", ranks %" PRId64 " to %" PRId64, lowest, highest);
    if (profile->runs.count > 1)
        page_print_line(page, "Runs:       %s on %s host%s%s", text_count((int64_t)profile->runs.count).text,
                        text_count(host_count).text, text_plural(host_count), ranks.text);
    else if (highest != ROW_UNKNOWN)
        page_print_line(page, "Rank:       %" PRId64 " on %s", highest, profile->runs.items[0].host);
}

static void print_head(const struct snapshot_view *snapshot, bool is_detailed, const struct page *page) {
    const struct report *report = snapshot->report;
    const struct profile *profile = &report->profile;
    system_lines_print_scope(report, page);
    if (*profile->runs.items[0].command || !run_is_system(profile->runs.items[0].source))
        page_print_short_line(page, "Command:    %s", profile->runs.items[0].command);
    print_runs(report, (int64_t)snapshot->runs.host_count, page);
    if (!snapshot->runs.finished)
        page_print_line(page, "State:      %s",
                        profile->is_recording
                            ? "still being recorded; this is the profile so far"
                            : "the run was cut short; this is what tickprof had saved by then");
    heap_story_print(&snapshot->heap, page);
    print_times(report, &snapshot->runs, &snapshot->use, page);
    mode_use_print(report, page);
    if (metric_includes(&report->metric, METRIC_NAME_CPU)) print_samples(snapshot, page);
    unreliable_print_line(report, !is_detailed, page);
    waiting_print(report, page);
    if (!metric_is(&report->metric, METRIC_NAME_CPU)) print_metric(report, page);
    system_lines_print_programs(report, page);
    snapshot_print_text(snapshot, is_detailed, page);
}

static bool is_detailed_run(const struct report *report) {
    return report->profile.runs.items[0].analyses & ANALYSIS_SNAPSHOT;
}

static void print_head_alone(const struct report *report, bool is_detailed, const struct page *page) {
    struct snapshot_view snapshot = snapshot_take(report);
    print_head(&snapshot, is_detailed, page);
    snapshot_free(&snapshot);
}

void summary_print_head(const struct report *report, const struct page *page) {
    print_head_alone(report, is_detailed_run(report), page);
}

static void add_facts(struct table *table, const struct snapshot_view *snapshot) {
    const struct report *report = snapshot->report;
    const struct profile *profile = &report->profile;
    const struct run_totals *runs = &snapshot->runs;
    const struct time_use *use = &snapshot->use;
    table_add_fact(table, "command", COLUMN_TEXT, TEXT_CELL(profile->runs.items[0].command));
    table_add_fact(table, "runs", COLUMN_INTEGER, NUMBER_CELL((int64_t)profile->runs.count));
    table_add_fact(table, "processes", COLUMN_INTEGER, NUMBER_CELL((int64_t)profile->processes.count));
    table_add_fact(table, "finished", COLUMN_FLAG, NUMBER_CELL(runs->finished));
    table_add_fact(table, "elapsed_seconds", COLUMN_DURATION, NUMBER_CELL(runs->elapsed_ns));
    table_add_fact(table, "paused_seconds", COLUMN_DURATION, NUMBER_CELL(runs->paused_ns));
    table_add_fact(table, "cpu_seconds", COLUMN_DURATION, NUMBER_CELL(runs->cpu_ns));
    table_add_fact(table, "cpu_is_lower_bound", COLUMN_FLAG, NUMBER_CELL(runs->cpu_is_lower_bound));
    table_add_fact(table, "interval_seconds", COLUMN_DURATION,
                   NUMBER_CELL(profile->runs.items[0].interval_ns));
    table_add_fact(table, "selected", COLUMN_VALUE, NUMBER_CELL(report->total.value));
    table_add_fact(table, "sampled_seconds", COLUMN_DURATION, NUMBER_CELL(use->sampled_ns));
    table_add_fact(table, "start_up_seconds", COLUMN_DURATION, NUMBER_CELL(use->start_up_ns));
    table_add_fact(table, "teardown_seconds", COLUMN_DURATION, NUMBER_CELL(use->teardown_ns));
    table_add_fact(table, "unsampled_seconds", COLUMN_DURATION, NUMBER_CELL(use->unsampled_ns));
    table_add_fact(
        table, "selected_samples", COLUMN_INTEGER,
        NUMBER_CELL(report_is_of_thread_time(report) ? use->sample_count : labs(report->total.samples)));
    table_add_fact(table, "whole_stack_samples", COLUMN_INTEGER, NUMBER_CELL(use->whole_stack_count));
    snapshot_add_facts(snapshot, table);
    system_lines_add_facts(table, report);
    mode_use_add_facts(table, report);
    heap_story_add_facts(&snapshot->heap, table);
}

// Each line of the text.
static void add_incidents(struct table *table, const struct report *report) {
    struct memory_stream stream;
    memory_stream_open(&stream);
    unnamed_code_print(report, &(struct page){.out = stream.file});
    incidents_print(report, &(struct page){.out = stream.file});
    crashes_print(report, &(struct page){.out = stream.file});
    char *text = memory_stream_close(&stream), *rest = text;
    for (const char *line; (line = strsep(&rest, "\n"));)
        if (*line) table_add_note(table, memory_copy_string(line));
    free(text);
}

// A copy of the report with the frames of the language, where those of its VM would crowd them out. Returns
// their value, or zero for no copy. Free only its buckets. A script gets the frames that it asks for.
static int64_t fold_if_crowded(const struct request *request, struct report *folded) {
    const struct report *report = request->report;
    if (!report->language_stacks || request->page.format != PAGE_TEXT) return 0;
    VECTOR_EACH (filter, &request->filters)
        if (!(filter->key & KEYS_OF_CONTEXT)) return 0;
    int64_t value = 0;
    VECTOR_EACH (bucket, &report->buckets)
        if (report_leaf(report, bucket->stack_id) !=
            report_leaf(report, report->language_stacks[bucket->stack_id]))
            value += bucket->amount.value;
    if (value <= 0 || value < report->total.value / 100 * MIN_FOLDED_PERCENT) return 0;
    *folded = *report;
    folded->buckets.items = memory_copy(report->buckets.items, report->buckets.count * sizeof(struct bucket));
    VECTOR_EACH (bucket, &folded->buckets) bucket->stack_id = report->language_stacks[bucket->stack_id];
    return value;
}

static void fill_top(struct table *table, const struct request *request) {
    struct report folded;
    struct request chosen = *request;
    int64_t folded_value = fold_if_crowded(request, &folded);
    if (folded_value) chosen.report = &folded;
    hotspots_fill(table, &chosen, true);
    if (folded_value) {
        VECTOR_FREE(&folded.buckets);
        table_add_note(
            table, memory_format(
                       "As with --frames language: the interpreter's or VM's own %s counts for its callers.",
                       text_percent(folded_value, folded.total.value).text));
    }
    size_t count = request->page.row_limit ? request->page.row_limit : TOP_FUNCTION_COUNT;
    table->cells.count = MIN(count, table_row_count(table)) * table->columns.count;
}

static void print_memory_pointers(const struct snapshot_view *snapshot, const struct page *page) {
    bool is_next = false;
    VECTOR_EACH (finding, &snapshot->findings) is_next |= finding->leads_to_memory;
    if (snapshot->heap.report && !snapshot->heap.is_empty && !is_next)
        page_print_line(page, "Memory:     see `tickprof report memory`");
    if (snapshot->report->profile.runs.items[0].analyses & ANALYSIS_ACCESS)
        page_print_line(page, "Access:     see `tickprof report data`. It measures time, not cache misses.");
    char *command = findings_memory_command(snapshot->report, &snapshot->runs, &snapshot->findings);
    if (command)
        page_print_line(&(struct page){.out = page->out}, "Memory:     to see who allocates, run `%s`",
                        command);
    free(command);
}

static void print_text(const struct request *request) {
    const struct report *report = request->report;
    const struct page *page = &request->page;
    struct snapshot_view snapshot = snapshot_take(report);
    print_head(&snapshot, is_detailed_run(report), page);
    struct table table = table_for(request->report);
    fill_top(&table, request);
    if (table.cells.count) {
        page_print_blank_line(page);
        struct page fitted = *page;
        if (!fitted.columns) fitted.columns = COLUMNS_IN_LOGS;
        table_print(&table, &fitted);
    }
    table_free(&table);
    unnamed_code_print(report, page);
    incidents_print(report, page);
    crashes_print(report, page);
    page_print_blank_line(page);
    bool has_tasks = false;
    PROFILE_EACH (task, &report->profile, tasks) has_tasks |= task->kind != TASK_PAUSE;
    if (has_tasks) page_print_line(page, "Tasks:      see `tickprof report tasks`");
    if (waits_are_known(report))
        page_print_line(page, "Threading:  see `tickprof report locks`, `waits` and `concurrency`");
    print_memory_pointers(&snapshot, page);
    snapshot_free(&snapshot);
    size_t others = report->options.path_count - 1;
    if (others)
        page_print_line(page, "Profiles:   %s and %s more", report->options.paths[0],
                        text_count((int64_t)others).text);
    else
        page_print_line(page, "Profile:    %s", report->options.paths[0]);
}

static void fill_findings(struct table *table, const finding_list *findings) {
    TABLE_ADD_COLUMNS(table, COLUMN(NULL, "finding", TEXT), COLUMN(NULL, "title", TEXT),
                      COLUMN(NULL, "evidence", TEXT), COLUMN(NULL, "next_command", TEXT));
    VECTOR_EACH (finding, findings)
        TABLE_ADD_CELLS(table, TEXT_CELL(finding->name), TEXT_CELL(finding->title),
                        TEXT_CELL(finding->evidence), TEXT_CELL(finding->next_command));
}

// CSV has room for one table, so there the facts are its only row.
static void print_data(const struct request *request, bool has_findings_as_rows) {
    struct table table = table_for(request->report);
    struct snapshot_view snapshot = snapshot_take(request->report);
    add_facts(&table, &snapshot);
    unreliable_add_to_table(&table, request->report);
    table.flags_unreliable_rows &= request->page.format == PAGE_JSON && !has_findings_as_rows;
    if (request->page.format == PAGE_CSV) {
        table_add_facts_as_row(&table);
    } else if (has_findings_as_rows) {
        fill_findings(&table, &snapshot.findings);
    } else {
        fill_top(&table, request);
    }
    add_incidents(&table, request->report);
    table_print(&table, &request->page);
    table_free(&table);
    snapshot_free(&snapshot);
}

bool summary_print(const struct request *request) {
    if (request->page.format == PAGE_TEXT)
        print_text(request);
    else
        print_data(request, false);
    return true;
}

bool snapshot_print(const struct request *request) {
    if (request->page.format == PAGE_TEXT)
        print_head_alone(request->report, true, &request->page);
    else
        print_data(request, true);
    return true;
}
