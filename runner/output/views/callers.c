// One function between its callers and its callees. Each row counts a sample at most once, and a function's
// calls to itself are no row.
#include "output/views/views.h"

#include "output/key_columns.h"
#include "query/call_tree.h"

enum role { CALLER, FUNCTION, SELF, CALLEE, ROLE_COUNT };

static const char *const role_names[ROLE_COUNT] = {"caller", "function", "self", "callee"};

struct row {
    uint32_t group;
    struct amount amount;
    int64_t inlined_value;
};

struct calls {
    const struct request *request;
    struct groups groups;
    struct call_tree tree;
};

static uint32_t function_at(const struct calls *calls, uint32_t node) {
    return node ? groups_frame(&calls->groups, calls->tree.nodes.items[node].group)->function_id : 0;
}

// The group that gets a node's amount in this role, or 0.
static uint32_t group_in_role(const struct calls *calls, uint32_t node, enum role role) {
    const struct call_node *nodes = calls->tree.nodes.items;
    uint32_t function = function_at(calls, node), caller = function_at(calls, nodes[node].parent);
    if (!calls->request->is_chosen[role == CALLEE ? caller : function]) return 0;
    if (role == FUNCTION || role == SELF) return nodes[node].group;
    return function == caller ? 0 : nodes[role == CALLER ? nodes[node].parent : node].group;
}

static int compare_largest_first(const void *left_item, const void *right_item) {
    const struct row *left = left_item, *right = right_item;
    return left->amount.value != right->amount.value ? COMPARE(right->amount.value, left->amount.value)
                                                     : COMPARE(left->group, right->group);
}

// One for each group, the largest first.
static struct row *sum_role(const struct calls *calls, enum role role) {
    const struct call_tree *tree = &calls->tree;
    size_t group_count = calls->groups.members.count;
    uint32_t *groups = memory_zeroed(tree->nodes.count, sizeof *groups);
    for (uint32_t node = 1; node < tree->nodes.count; node++) groups[node] = group_in_role(calls, node, role);
    bool *is_outermost = call_tree_find_outermost(tree, groups, group_count);
    struct row *rows = memory_zeroed(group_count, sizeof *rows);
    for (uint32_t index = 1; index < tree->nodes.count; index++) {
        if (!groups[index] || (role != SELF && !is_outermost[index])) continue;
        const struct call_node *node = &tree->nodes.items[index];
        struct row *row = &rows[groups[index]];
        row->group = groups[index];
        amount_add(&row->amount, role == SELF ? node->self : node->total);
        if (role == FUNCTION || role == CALLEE) row->inlined_value += node->inlined_value;
    }
    qsort(rows, group_count, sizeof *rows, compare_largest_first);
    free(is_outermost);
    free(groups);
    return rows;
}

// The limit holds for each role.
static void add_role(struct table *table, const struct calls *calls, enum role role) {
    const struct report *report = calls->request->report;
    size_t limit = calls->request->page.row_limit;
    struct row *rows = sum_role(calls, role);
    for (size_t index = 0, shown = 0; index < calls->groups.members.count; index++) {
        const struct row *row = &rows[index];
        if (!row->amount.value) continue;
        if (limit && shown++ == limit) {
            table_add_remark(table, memory_copy_string(TABLE_GAP), 0);
            break;
        }
        TABLE_ADD_CELLS(table, TEXT_CELL(role_names[role]));
        table_add_amount(table, row->amount, report->total.value);
        TABLE_ADD_CELLS(table, SHARE_CELL(row->amount.value, report->total.value));
        key_columns_add_cells(table, report, calls->groups.keys, calls->groups.members.items[row->group],
                              call_tree_mark(row->inlined_value, row->amount.value));
    }
    free(rows);
}

bool callers_print(const struct request *request) {
    struct calls calls = {request,
                          .groups = groups_build(request->report, groups_keys_with_code(request->keys))};
    calls.tree = call_tree_build(&calls.groups);
    struct table table = table_for(request->report);
    const struct chosen_metric *metric = &request->report->metric;
    bool is_time = metric->unit == METRIC_NANOSECONDS;
    TABLE_ADD_COLUMNS(&table, COLUMN("Role", "role", TEXT));
    table_add_amount_columns(&table, is_time ? "Time" : metric->title, is_time ? "time" : metric->field,
                             false);
    TABLE_ADD_COLUMNS(&table, BAR_COLUMN);
    key_columns_add(&table, calls.groups.keys);
    for (enum role role = CALLER; role < ROLE_COUNT; role++) add_role(&table, &calls, role);
    call_tree_free(&calls.tree);
    groups_free(&calls.groups);
    struct request unlimited = *request;
    unlimited.page.row_limit = 0;
    return request_finish_table(&unlimited, &table);
}
