// Long lists are flat arrays of integers, which keeps a million samples quick to parse. Times are
// microseconds, and values are in the steps of their unit.
#include "output/html/data.h"

#include "base/text.h"
#include "output/diff/changes.h"
#include "output/html/timeline.h"
#include "output/source_text.h"
#include "output/unreliable.h"
#include "query/call_tree.h"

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

// For each unit of its value.
static int64_t variance_of(struct amount amount) {
    return amount.value ? (int64_t)fmin(fabs(amount.variance / (double)amount.value), PROFILE_MAX_NS) : 0;
}

static int64_t usual_value(const struct report *report) {
    if (metric_is_duration(&report->metric)) return report->profile.runs.items[0].interval_ns;
    if (report->metric.is_of_heap) return variance_of(report->total);
    if (metric_is_resident(&report->metric)) return 0;
    return report->total.samples ? labs(report->total.value / report->total.samples) : 0;
}

static void write_metric(const struct output *output) {
    const struct report *report = output->report;
    const struct chosen_metric *metric = &report->metric;
    const struct unit *unit = unit_of(metric->unit);
    char *warning = output->comparison ? changes_warning(output->comparison) : unreliable_warning(report);
    if (warning) json_owned_text(output->json, "unreliable", warning);
    json_flag(output->json, "isComparison", output->comparison);
    json_integer(output->json, "interval", unit_steps(metric->unit, usual_value(report)));
    json_text(output->json, "metric", metric->word);
    json_text(output->json, "title", metric->title);
    json_text(output->json, "unit", unit->step_name);
    json_text(output->json, "noun", unit->noun);
    json_text(output->json, "more", unit->more);
    json_text(output->json, "less", unit->less);
    if (report->options.has_period && report->options.to_ns <= PROFILE_MAX_NS)
        json_integer(output->json, "periodEnd", unit_steps(METRIC_NANOSECONDS, report->options.to_ns));
    if (report->options.has_period && report->options.from_ns > 0)
        json_integer(output->json, "periodStart", unit_steps(METRIC_NANOSECONDS, report->options.from_ns));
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
    char *brief = strlen(label) > MAX_WHOLE_NAME ? namesakes_brief(output->report->names.namesakes, label)
                                                 : memory_copy_string(label);
    json_name(output->json, NULL, label);
    json_name(output->json, NULL, brief);
    json_name(output->json, NULL, report_module_name(output->report, function_id));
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
            verdicts[change->group] =
                change->doubt ? TABLE_UNRELIABLE_MARK : change_verdict(output->comparison, change);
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
    if (!output->report->metric.is_of_heap) return;
    json_open_array(output->json, "spreads");
    VECTOR_EACH (node, &output->tree.nodes) json_integer(output->json, NULL, variance_of(node->self));
    json_close_array(output->json);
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
        json_name(output->json, NULL, line);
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

void html_write_samples(const struct request *request, const struct comparison *comparison,
                        struct json *json) {
    const struct report *report = request->report;
    struct groups own_functions = comparison ? (struct groups){0} : groups_build(report, KEY_FUNCTION);
    struct output output = {.request = request,
                            .report = report,
                            .comparison = comparison,
                            .json = json,
                            .functions = comparison ? &comparison->matching.groups : &own_functions,
                            .sites = groups_build(report, KEY_LINE)};
    output.tree = call_tree_build(&output.sites);
    output.has_value = memory_zeroed(output.sites.members.count, sizeof *output.has_value);
    VECTOR_EACH (node, &output.tree.nodes) output.has_value[node->group] = true;

    write_metric(&output);
    write_code(&output);
    write_files(&output);
    html_write_timeline(request, output.json, output.tree.leaves, comparison);

    free(output.has_value);
    call_tree_free(&output.tree);
    groups_free(&output.sites);
    groups_free(&own_functions);
}
