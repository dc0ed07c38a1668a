// Callgrind's format, with time in microseconds. Samples do not count calls, so each call says 1. Recursive
// calls are left out, since readers would add them to a function's inclusive cost again.
#include "output/export/formats.h"

#include "base/text.h"
#include "output/unreliable.h"
#include "query/call_tree.h"

#include <ctype.h>
#include <inttypes.h>

// A line's own cost, or with a callee that of its calls.
struct cost {
    uint32_t function_id, file_id, line, callee_id;
    int64_t value;
};

typedef VECTOR(struct cost) cost_list;

enum name_kind { OBJECT, SOURCE, FUNCTION };

struct output {
    const struct report *report;
    FILE *out;
    struct map numbers;
};

static int compare_costs(const void *left_item, const void *right_item) {
    const struct cost *left = left_item, *right = right_item;
    if (left->function_id != right->function_id) return COMPARE(left->function_id, right->function_id);
    if (left->callee_id != right->callee_id) return COMPARE(left->callee_id, right->callee_id);
    return COMPARE(left->line, right->line);
}

// By function id: the file of its definition, or else of some of its code. Readers take a function's file for
// a part of its name, so lines in other files count as line 0.
static uint32_t *find_homes(const struct profile *profile) {
    uint32_t *homes = memory_zeroed(profile->functions.count + 1, sizeof *homes);
    PROFILE_EACH (frame, profile, frames) {
        uint32_t defined = PROFILE_ROW(profile, functions, frame->function_id)->file_id;
        if (!homes[frame->function_id]) homes[frame->function_id] = defined ? defined : frame->file_id;
    }
    return homes;
}

static void add_cost(cost_list *costs, const uint32_t *homes, const struct profile_frame *frame,
                     uint32_t callee_id, int64_t value) {
    uint32_t home = homes[frame->function_id];
    if (value)
        VECTOR_PUSH(costs,
                    {frame->function_id, home, frame->file_id == home ? frame->line : 0, callee_id, value});
}

static cost_list find_costs(const struct report *report, const uint32_t *homes, int64_t *left_out) {
    struct groups groups = groups_build(report, KEY_LINE);
    struct call_tree tree = call_tree_build_positive(&groups, left_out);
    const struct call_node *nodes = tree.nodes.items;
    uint32_t *functions = memory_zeroed(tree.nodes.count, sizeof *functions);
    for (size_t node = 1; node < tree.nodes.count; node++)
        functions[node] = groups_frame(&groups, nodes[node].group)->function_id;
    bool *is_outermost = call_tree_find_outermost(&tree, functions, report->profile.functions.count + 1);
    cost_list costs = {0};
    for (size_t node = 1; node < tree.nodes.count; node++) {
        add_cost(&costs, homes, groups_frame(&groups, nodes[node].group), 0, nodes[node].self.value);
        if (nodes[node].parent && is_outermost[node])
            add_cost(&costs, homes, groups_frame(&groups, nodes[nodes[node].parent].group), functions[node],
                     nodes[node].total.value);
    }
    VECTOR_SORT(&costs, compare_costs);
    free(is_outermost);
    free(functions);
    call_tree_free(&tree);
    groups_free(&groups);
    return costs;
}

// A name is spelled out the first time, and is a number from then on.
static void print_name(struct output *output, const char *field, enum name_kind kind, const char *name) {
    struct map_key key = map_key_of_string(kind, name);
    uint64_t number = map_get(&output->numbers, key);
    if (number) {
        fprintf(output->out, "%s=(%" PRIu64 ")\n", field, number);
        return;
    }
    map_put(&output->numbers, key, number = output->numbers.count + 1);
    char *safe = text_escape(*name ? name : "???");
    fprintf(output->out, "%s=(%" PRIu64 ") %s\n", field, number, safe);
    free(safe);
}

// `caller` is NULL for the function whose costs follow. A callee in the same file must not name it:
// callgrind_annotate shortens the paths of callers alone, and would list the function twice.
static void print_function(struct output *output, uint32_t function_id, uint32_t file_id,
                           const struct cost *caller) {
    bool is_callee = caller;
    char *label = report_function_label(output->report, function_id);
    print_name(output, is_callee ? "cob" : "ob", OBJECT, report_module_path(output->report, function_id));
    if (!caller || caller->file_id != file_id)
        print_name(output, is_callee ? "cfi" : "fl", SOURCE, report_file_path(output->report, file_id));
    print_name(output, is_callee ? "cfn" : "fn", FUNCTION, label);
    free(label);
}

// An event's name is one word.
static char *event_name(const struct chosen_metric *metric) {
    char *name = memory_format("%s_%s", metric->title, unit_of(metric->unit)->step_name);
    for (char *next = name; *next; next++)
        if (!isascii(*next) || !isalnum(*next)) *next = '_';
    return name;
}

static void print_warning(const struct report *report, FILE *out) {
    char *warning = unreliable_warning(report);
    if (!warning) return;
    char *safe = text_escape(warning);
    fprintf(out, "desc: Warning: %s\n", safe);
    free(safe);
    free(warning);
}

bool callgrind_print(const struct request *request) {
    const struct report *report = request->report;
    struct output output = {.report = report, .out = request->page.out};
    char *command = text_escape(report->profile.runs.items[0].command), *event = event_name(&report->metric);
    fprintf(output.out, "# callgrind format\nversion: 1\ncreator: tickprof\ncmd: %s\n", command);
    print_warning(report, output.out);
    fprintf(output.out, "positions: line\nevents: %s\n", event);
    free(event);
    free(command);

    uint32_t *homes = find_homes(&report->profile);
    int64_t left_out, total = 0;
    cost_list costs = find_costs(report, homes, &left_out);
    for (size_t first = 0, end = 0; first < costs.count && !ferror(output.out); first = end) {
        const struct cost *cost = &costs.items[first];
        int64_t value = 0;
        while (end < costs.count && compare_costs(cost, &costs.items[end]) == 0)
            value += costs.items[end++].value;
        if (first == 0 || cost[-1].function_id != cost->function_id) {
            fputc('\n', output.out);
            print_function(&output, cost->function_id, cost->file_id, NULL);
        }
        if (cost->callee_id) {
            print_function(&output, cost->callee_id, homes[cost->callee_id], cost);
            fprintf(output.out, "calls=1 %" PRIu32 "\n",
                    PROFILE_ROW(&report->profile, functions, cost->callee_id)->line);
        }
        fprintf(output.out, "%" PRIu32 " %" PRId64 "\n", cost->line, unit_steps(report->metric.unit, value));
        if (!cost->callee_id) total += unit_steps(report->metric.unit, value);
    }
    fprintf(output.out, "\ntotals: %" PRId64 "\n", total);
    request_note_left_out(request, left_out);
    VECTOR_FREE(&costs);
    free(homes);
    map_free(&output.numbers);
    return true;
}
