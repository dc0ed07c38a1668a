// Speedscope's format: a sampled profile for each thread. Samples in a row with one stack are one entry.
// Weights cannot fall, so a level has no order of time here: it is one profile, of the stacks that hold it.
#include "output/export/formats.h"

#include "output/json.h"
#include "output/unreliable.h"
#include "query/call_tree.h"

struct output {
    const struct request *request;
    struct json *json;
    struct groups groups;
    struct call_tree tree;
    uint32_t *path; // By depth.
};

static void write_frames(const struct output *output) {
    const struct report *report = output->request->report;
    json_open_object(output->json, "shared");
    json_open_array(output->json, "frames");
    for (uint32_t group = 1; group < output->groups.members.count; group++) {
        const struct profile_frame *frame = groups_frame(&output->groups, group);
        uint32_t line = PROFILE_ROW(&report->profile, functions, frame->function_id)->line,
                 file_id = key_file_id(report, frame);
        json_open_object(output->json, NULL);
        json_owned_text(output->json, "name", groups_label(&output->groups, group));
        if (file_id) json_text(output->json, "file", report_file_path(report, file_id));
        if (line) json_integer(output->json, "line", line);
        json_close_object(output->json);
    }
    json_close_array(output->json);
    json_close_object(output->json);
}

static void write_stack(const struct output *output, uint32_t leaf) {
    const struct call_node *nodes = output->tree.nodes.items;
    for (uint32_t node = leaf; node; node = nodes[node].parent)
        output->path[nodes[node].depth] = nodes[node].group;
    json_open_array(output->json, NULL);
    for (uint32_t depth = 1; depth <= nodes[leaf].depth; depth++)
        json_integer(output->json, NULL, output->path[depth] - 1);
    json_close_array(output->json);
}

typedef VECTOR(int64_t) weight_list;

// Takes over the name. The stacks follow.
static void open_profile(const struct output *output, char *name) {
    json_open_object(output->json, NULL);
    json_text(output->json, "type", "sampled");
    json_owned_text(output->json, "name", name);
    json_text(output->json, "unit", unit_of(output->request->report->metric.unit)->speedscope_name);
    json_open_array(output->json, "samples");
}

// Frees the weights.
static void close_profile(const struct output *output, weight_list *weights) {
    int64_t total = 0;
    json_close_array(output->json);
    json_open_array(output->json, "weights");
    VECTOR_EACH (weight, weights) {
        json_integer(output->json, NULL, *weight);
        total += *weight;
    }
    json_close_array(output->json);
    json_integer(output->json, "startValue", 0);
    json_integer(output->json, "endValue", total);
    json_close_object(output->json);
    VECTOR_FREE(weights);
}

static void write_thread(const struct output *output, uint32_t thread_id, const struct timed_sample *first,
                         const struct timed_sample *end) {
    const struct report *report = output->request->report;
    unsigned keys =
        KEY_COMMAND | KEY_THREAD | (report_run_of(report, thread_id)->rank != ROW_UNKNOWN ? KEY_RANK : 0);
    char *label = keys_label(report, keys, (struct subject){.thread_id = thread_id});
    open_profile(output, memory_format("%s%s", label,
                                       unreliable_is_among(report, first, end) ? " " UNRELIABLE_LABEL : ""));
    free(label);
    weight_list weights = {0};
    for (uint32_t last_leaf = 0; first < end && !ferror(output->request->page.out); first++) {
        uint32_t leaf = output->tree.leaves[first->bucket];
        if (leaf != last_leaf || !weights.count) {
            write_stack(output, last_leaf = leaf);
            VECTOR_PUSH(&weights, 0);
        }
        weights.items[weights.count - 1] += first->value;
    }
    close_profile(output, &weights);
}

// Returns the index of the one with most samples.
static size_t write_threads(const struct output *output) {
    const struct report *report = output->request->report;
    size_t count = 0, busiest = 0, most_samples = 0;
    for (size_t first = 0, end; first < report->timeline.count; first = end, count++) {
        end = report_end_of_thread(report, first);
        write_thread(output, report_thread_at(report, first), &report->timeline.items[first],
                     &report->timeline.items[end]);
        if (end - first > most_samples) most_samples = end - first, busiest = count;
    }
    return busiest;
}

static void write_level(const struct output *output) {
    const struct report *report = output->request->report;
    open_profile(output, memory_format("%s %s", report->metric.title, request_level_time(report).text));
    weight_list weights = {0};
    for (uint32_t node = 0;
         (node = call_tree_next(&output->tree, node)) && !ferror(output->request->page.out);) {
        if (!output->tree.nodes.items[node].self.value) continue;
        write_stack(output, node);
        VECTOR_PUSH(&weights, output->tree.nodes.items[node].self.value);
    }
    close_profile(output, &weights);
}

bool speedscope_print(const struct request *request) {
    const struct report *report = request->report;
    struct output output = {.request = request,
                            .json = json_start(request->page.out, JSON_COMPACT),
                            .groups = groups_build(report, KEY_FUNCTION)};
    int64_t left_out;
    output.tree = call_tree_build_positive(&output.groups, &left_out);
    output.path = memory_zeroed(output.tree.nodes.count, sizeof *output.path);
    json_text(output.json, "$schema", "https://www.speedscope.app/file-format-schema.json");
    json_text(output.json, "name", report->profile.runs.items[0].command);
    json_text(output.json, "exporter", "tickprof " TICKPROF_VERSION);
    char *warning = unreliable_warning(report);
    if (warning) json_owned_text(output.json, "warning", warning);
    write_frames(&output);

    json_open_array(output.json, "profiles");
    size_t busiest = 0;
    if (report->metric.kind == METRIC_LEVEL)
        write_level(&output);
    else
        busiest = write_threads(&output);
    json_close_array(output.json);
    json_integer(output.json, "activeProfileIndex", (int64_t)busiest);
    json_finish(output.json);
    request_note_left_out(request, left_out);
    free(output.path);
    call_tree_free(&output.tree);
    groups_free(&output.groups);
    return true;
}
