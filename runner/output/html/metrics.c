#include "output/html/metrics.h"

#include "output/html/data.h"
#include "output/html/memory.h"
#include "query/load.h"

#include <string.h>

// A metric that was not asked for keeps only its totals beyond this, so the page stays small.
enum { MAX_SAMPLES_OF_OTHERS = 100000 };

static const char *const offered[] = {METRIC_NAME_CPU, METRIC_NAME_PEAK, METRIC_NAME_LEAKED,
                                      METRIC_NAME_ALLOCATED, METRIC_NAME_ALLOCATIONS};

static void write_samples(const struct request *request, const struct report *report, struct json *json) {
    struct request of_report = *request;
    of_report.report = report;
    html_write_samples(&of_report, NULL, json);
}

static void keep_only_totals(struct report *report, struct json *json) {
    report->timeline.count = report->states.count = 0;
    for (size_t index = 0; index < report->buckets.count; index++)
        VECTOR_PUSH(&report->timeline,
                    {0, report->buckets.items[index].amount.value, .bucket = (uint32_t)index});
    report_sort_timeline(report);
    json_flag(json, "hasOnlyTotals", true);
}

// Returns its index plus one.
static size_t add_bucket(struct report *report, const struct heap_bucket *bucket, struct amount amount) {
    VECTOR_PUSH(&report->buckets, {bucket->thread_id, bucket->stack_id, bucket->scope_id, .amount = amount});
    return report->buckets.count;
}

// The page sums the timeline itself, and needs of a bucket only how sure it is. So that has all the rises.
static void add_changes(struct report *report, enum heap_value level) {
    const struct heap_use *heap = &report->heap;
    size_t *numbers = memory_zeroed(heap->buckets.count, sizeof *numbers);
    VECTOR_EACH (change, &heap->changes[level]) {
        const struct heap_bucket *bucket = &heap->buckets.items[change->bucket];
        if (bucket->is_left_out) continue;
        if (!numbers[change->bucket])
            numbers[change->bucket] = add_bucket(report, bucket, (struct amount){0});
        if (change->amount.value > 0)
            amount_add(&report->buckets.items[numbers[change->bucket] - 1].amount, change->amount);
        VECTOR_PUSH(&report->timeline,
                    {change->time_ns, change->amount.value, .bucket = (uint32_t)numbers[change->bucket] - 1});
    }
    report_sort_timeline(report);
    free(numbers);
}

// One of the values that the report has beside its metric. A level with its times also serves for its peak.
static void write_heap_value(const struct request *request, const char *name, enum heap_value value,
                             bool has_times, struct json *json) {
    struct report report = *request->report; // It borrows all but what is zeroed here.
    memset(&report.metric, 0, sizeof report.metric);
    memset(&report.buckets, 0, sizeof report.buckets);
    memset(&report.timeline, 0, sizeof report.timeline);
    memset(&report.states, 0, sizeof report.states);
    report.total = report.heap.totals[value];
    metric_choose(&report.metric, &report.profile, name);
    if (has_times) {
        add_changes(&report, value);
        html_write_steps(&report, value, json);
    } else {
        VECTOR_EACH (bucket, &report.heap.buckets)
            if (!bucket->is_left_out && bucket->amounts[value].value)
                add_bucket(&report, bucket, bucket->amounts[value]);
        keep_only_totals(&report, json);
    }
    write_samples(request, &report, json);
    metric_free(&report.metric);
    VECTOR_FREE(&report.buckets);
    VECTOR_FREE(&report.timeline);
}

// False where the files lack it.
static bool write_from_files(const struct request *request, const char *name, struct json *json) {
    struct report_options options = request->report->options;
    options.metric_name = name;
    options.keeps_heap = false;
    struct report report;
    struct error error;
    if (!report_load(&report, &options, &error)) return false;
    bool is_sound = filter_apply(&report, &request->filters, &error);
    if (is_sound) {
        json_open_object(json, name);
        if (report.timeline.count > MAX_SAMPLES_OF_OTHERS) keep_only_totals(&report, json);
        write_samples(request, &report, json);
        json_close_object(json);
    }
    report_free(&report);
    return is_sound;
}

// The stored level that the report's metric is, or is the peak of; else HEAP_VALUE_COUNT.
static enum heap_value level_of(const struct report *report) {
    enum heap_value value =
        heap_value_of(&(struct metric){.name = report->metric.parts[0], .kind = METRIC_LEVEL});
    return value == HEAP_LEAKED || report->metric.is_peak ? value : HEAP_VALUE_COUNT;
}

static bool is_chosen(const struct report *report, const char *name) {
    return strcmp(report->metric.field, name) == 0;
}

// Returns the member of "others" that has its samples, "" for those of the report, or NULL for none.
static const char *write_other(const struct request *request, const char *name, struct json *json) {
    const struct report *report = request->report;
    if (is_chosen(report, name)) return "";
    if (report->options.uses_mode_key && metric_name_is_of_heap(name)) return NULL; // Blocks have no mode.
    bool is_peak = strcmp(name, METRIC_NAME_PEAK) == 0;
    if (!is_peak && strcmp(name, METRIC_NAME_LEAKED) != 0)
        return write_from_files(request, name, json) ? name : NULL;
    if (level_of(report) == HEAP_LEAKED) return "";
    bool has_times = report->heap.changes[HEAP_LEAKED].count <= MAX_SAMPLES_OF_OTHERS;
    if (has_times && is_peak) return METRIC_NAME_LEAKED;
    json_open_object(json, name);
    write_heap_value(request, name, is_peak ? HEAP_PEAK : HEAP_LEAKED, has_times, json);
    json_close_object(json);
    return name;
}

static void write_choice(const struct chosen_metric *metric, const char *source, struct json *json) {
    json_open_object(json, NULL);
    json_text(json, "name", metric->field);
    json_text(json, "title", metric->title);
    json_text(json, "word", metric->word);
    json_text(json, "source", source);
    json_flag(json, "isPeak", metric->is_peak);
    json_close_object(json);
}

void html_write_metrics(const struct request *request, struct json *json) {
    const struct report *report = request->report;
    if (level_of(report) == HEAP_VALUE_COUNT)
        write_samples(request, report, json);
    else
        write_heap_value(request, report->metric.parts[0], level_of(report), true, json);

    const char *sources[COUNT_OF(offered)];
    json_open_object(json, "others");
    for (size_t index = 0; index < COUNT_OF(offered); index++)
        sources[index] = write_other(request, offered[index], json);
    json_close_object(json);

    json_text(json, "exported", report->metric.field);
    json_open_array(json, "metrics");
    bool is_offered = false;
    for (size_t index = 0; index < COUNT_OF(offered); index++) {
        struct chosen_metric metric = {0};
        metric_choose(&metric, &report->profile, offered[index]);
        if (sources[index]) write_choice(&metric, sources[index], json);
        metric_free(&metric);
        is_offered |= is_chosen(report, offered[index]);
    }
    if (!is_offered) write_choice(&report->metric, "", json);
    json_close_array(json);
}
