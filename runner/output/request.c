#include "output/request.h"

#include "output/heap_notes.h"
#include "output/unreliable.h"
#include "query/counters.h"

#include <string.h>

static bool takes(const struct view_subject *subject, const char *name) {
    if (metric_name_is_of_heap(subject->metrics[0])) return metric_name_is_of_heap(name);
    for (size_t index = 0; index < COUNT_OF(subject->metrics) && subject->metrics[index]; index++)
        if (strcasecmp(subject->metrics[index], name) == 0) return true;
    return false;
}

bool view_prepare(const struct view *view, struct report_options *options, struct error *error) {
    options->keeps_timeline = view->traits & VIEW_OF_TIMELINE;
    options->keeps_states = view->traits & VIEW_OF_STATES;
    options->sums_lock_calls = view->traits & VIEW_OF_LOCKS;
    options->filters_sites = view->traits & VIEW_OF_SITES;
    options->keeps_heap = view->traits & VIEW_OF_HEAP;
    options->keeps_accesses = view->traits & VIEW_OF_DATA;
    if (options->keeps_accesses)
        options->frames = FRAMES_ALL; // Folding would take the accesses' locations away.
    options->joins_names = view->traits & VIEW_JOINS_NAMES;
    if (view->traits & VIEW_CHOOSES_FRAMES && !options->frames) options->frames = FRAMES_BOTH;
    if (!view->subject) return true;
    if (options->metric_name && metric_name_is_of_modes(options->metric_name) &&
        takes(view->subject, METRIC_NAME_CPU))
        return true;
    if (options->metric_name && !takes(view->subject, options->metric_name))
        return error_set(error, "%s is about %s, so it cannot have that --metric", view->name,
                         view->subject->words);
    if (!options->metric_name || view->traits & VIEW_OF_OWN_METRIC)
        options->metric_name = view->subject->metrics[0];
    return true;
}

struct short_text request_text(const struct request *request, int64_t value) {
    return unit_text(request->report->metric.unit, value);
}

struct short_text request_peak_time(const heap_peak_list *peaks) {
    struct short_text result = {"at each run's own peak"};
    if (peaks->count == 1)
        snprintf(result.text, sizeof result.text, "at %.32s", text_duration(peaks->items[0].time_ns).text);
    return result;
}

struct short_text request_level_time(const struct report *report) {
    struct short_text result = {"at the end"};
    if (report->metric.is_peak)
        return request_peak_time(metric_is_resident(&report->metric) ? &report->heap.resident_peaks
                                                                     : &report->heap.peaks);
    PROFILE_EACH (run, &report->profile, runs)
        if (report->options.has_period && report->options.to_ns <= run->elapsed_ns)
            snprintf(result.text, sizeof result.text, "at %.32s", text_duration(report->options.to_ns).text);
    return result;
}

char *request_describe_peak(const struct report *report) {
    return memory_format("These are the values at the highest point of %s, %s.",
                         metric_is_resident(&report->metric) ? "resident memory" : "the heap",
                         report->profile.runs.count > 1 ? "summed over the runs"
                                                        : request_level_time(report).text);
}

void request_note_left_out(const struct request *request, int64_t left_out) {
    if (!left_out) return;
    char *note = memory_format("this format has no negative values, so stacks with %s in all are left out",
                               request_text(request, left_out).text);
    request->page.on_note(note);
    free(note);
}

static void add_selection(const struct request *request, struct table *table) {
    const struct report *report = request->report;
    int64_t total = report->total.value;
    if (report->is_narrowed && (report->metric.kind == METRIC_SUM ? !total : !report->buckets.count)) {
        bool tests_code = false;
        VECTOR_EACH (filter, &request->filters)
            tests_code |= filter->key == KEY_FUNCTION && !filter->excludes;
        table_add_note(
            table, memory_format(
                       "No samples are selected.%s",
                       tests_code ? " function= selects a function's own code; stack= adds all that it calls."
                                  : ""));
    } else if (report->is_narrowed && request->page.format == PAGE_TEXT && total > 0 && report->whole > 0) {
        table_add_note(table, memory_format("Shares are of the selected %s, which is %s of all.",
                                            request_text(request, total).text,
                                            text_percent(total, report->whole).text));
    }
}

bool request_finish_table(const struct request *request, struct table *table) {
    const struct report *report = request->report;
    int64_t samples = labs(report->total.samples);
    bool is_text = request->page.format == PAGE_TEXT;
    table_add_fact(table, "selected", COLUMN_VALUE, NUMBER_CELL(report->total.value));
    table_add_fact(table, "selected_samples", COLUMN_INTEGER, NUMBER_CELL(samples));
    if (is_text && report->metric.is_peak)
        table_add_note(table, request_describe_peak(report));
    else if (is_text && report->metric.kind == METRIC_LEVEL)
        table_add_note(table, memory_format("%s is a level: these are its values %s.", report->metric.title,
                                            request_level_time(report).text));
    add_selection(request, table);
    char *scaling = counters_scaling_note(report);
    if (scaling) table_add_note(table, scaling);
    if (!table->has_only_totals) unreliable_add_to_table(table, report);
    if (is_text && table->has_variances && report->total.value &&
        amount_effective_samples(report->total) < ENOUGH_SAMPLES)
        table_add_note(
            table,
            memory_format("This rests on only %s sampled block%s: a lower --memory-interval keeps more.",
                          text_count(samples).text, text_plural(samples)));
    if (is_text && !table->has_variances && !metric_includes(&report->metric, METRIC_NAME_WAIT) && samples &&
        samples < ENOUGH_SAMPLES)
        table_add_note(table,
                       memory_format("Too few samples to judge by: %s in all.", text_count(samples).text));
    heap_notes_add(table, report);
    if (!heap_notes_replace_table(report, &request->page)) table_print(table, &request->page);
    table_free(table);
    return true;
}
