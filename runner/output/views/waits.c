// Time off the CPU, by stack and kind.
#include "output/views/views.h"

#include "base/text.h"
#include "output/key_columns.h"
#include "output/stack_text.h"
#include "output/unreliable.h"
#include "query/call_tree.h"
#include "query/in_step.h"
#include "query/waits.h"

#include <sys/param.h>

struct row {
    uint32_t context;
    struct bucket sum;
};

typedef VECTOR(struct row) row_list;

static int compare_longest_first(const void *left_item, const void *right_item) {
    const struct bucket *left = &((const struct row *)left_item)->sum,
                        *right = &((const struct row *)right_item)->sum;
    return left->amount.value != right->amount.value ? COMPARE(right->amount.value, left->amount.value)
                                                     : COMPARE(left->stack_id, right->stack_id);
}

static row_list sum_rows(const struct groups *groups) {
    struct call_tree tree = call_tree_build(groups);
    row_list rows = {0};
    struct map numbers = {0};
    for (size_t index = 0; index < groups->report->buckets.count; index++) {
        const struct bucket *bucket = &groups->report->buckets.items[index];
        struct map_key key =
            MAP_KEY(tree.leaves[index], bucket->is_wait ? bucket->wait_kind : WAIT_KIND_COUNT);
        size_t found = map_get(&numbers, key) - 1; // Beyond all rows for a new key.
        if (found < rows.count) {
            bucket_add(&rows.items[found].sum, bucket);
            continue;
        }
        VECTOR_PUSH(&rows, {groups->of_buckets[index], *bucket});
        map_put(&numbers, key, rows.count);
    }
    map_free(&numbers);
    call_tree_free(&tree);
    VECTOR_SORT(&rows, compare_longest_first);
    return rows;
}

static void add_row(struct table *table, const struct request *request, const struct groups *groups,
                    const struct row *row) {
    const struct report *report = request->report;
    const struct bucket *sum = &row->sum;
    bool is_text = request->page.format == PAGE_TEXT;
    struct cell share = SHARE_CELL(sum->amount.value, report->total.value);
    share.is_unreliable = in_step_is_notable(sum->amount);
    TABLE_ADD_CELLS(table, NUMBER_CELL(sum->amount.value), share,
                    SHARE_CELL(sum->amount.value, report->total.value), cell_unless_zero(sum->wait_count),
                    cell_unless_zero(sum->longest_ns),
                    TEXT_CELL(sum->is_wait ? waits_kind_name(sum->wait_kind) : "running"));
    key_columns_add_cells(table, report, request->keys, groups->members.items[row->context], "");
    char *call = report_function_label(report, report_leaf(report, sum->stack_id)->function_id);
    char *callers = stack_text_callers(report, sum->stack_id);
    bool has_callers = PROFILE_ROW(&report->profile, stacks, sum->stack_id)->parent_id;
    TABLE_ADD_CELLS(
        table, TEXT_CELL(table_keep(table, call)),
        is_text ? BLANK_CELL : TEXT_CELL(table_keep(table, stack_text_folded(report, sum->stack_id))),
        TEXT_CELL(has_callers ? table_keep(table, memory_format("%s < %s", call, callers)) : call));
    free(callers);
}

static void add_kinds(struct table *table, const row_list *rows) {
    int64_t of_kinds[WAIT_KIND_COUNT] = {0};
    VECTOR_EACH (row, rows)
        if (row->sum.is_wait) of_kinds[row->sum.wait_kind] += row->sum.amount.value;
    struct memory_stream text;
    memory_stream_open(&text);
    for (const char *before = "By kind:";; before = ",") {
        enum wait_kind most = 0;
        for (enum wait_kind kind = 0; kind < WAIT_KIND_COUNT; kind++)
            if (of_kinds[kind] > of_kinds[most]) most = kind;
        if (!of_kinds[most]) break;
        fprintf(text.file, "%s %s %s", before, waits_kind_name(most), text_duration(of_kinds[most]).text);
        of_kinds[most] = 0;
    }
    fputs(ftell(text.file) ? "." : "No thread waited.", text.file);
    table_add_note(table, memory_stream_close(&text));
}

bool waits_print(const struct request *request) {
    struct table table = table_for(request->report);
    TABLE_ADD_COLUMNS(&table, COLUMN(request->report->metric.title, "wait_seconds", DURATION),
                      COLUMN("%", "wait_percent", SHARE), BAR_COLUMN, COLUMN("Count", "count", INTEGER),
                      OPTIONAL_COLUMN("Longest", "longest_seconds", FINE_DURATION),
                      COLUMN("Kind", "kind", TEXT));
    key_columns_add(&table, request->keys);
    TABLE_ADD_COLUMNS(&table, COLUMN(NULL, "call", TEXT), COLUMN(NULL, "stack", TEXT),
                      COLUMN("Call < callers", NULL, TEXT));
    struct groups groups = groups_build(request->report, request->keys | KEY_LINE);
    row_list rows = sum_rows(&groups);
    VECTOR_EACH (row, &rows) add_row(&table, request, &groups, row);
    if (request->page.format == PAGE_TEXT) add_kinds(&table, &rows);
    table_add_fact(&table, "selected_seconds", COLUMN_DURATION, NUMBER_CELL(request->report->total.value));
    unreliable_add_to_table(&table, request->report);
    table_print(&table, &request->page);
    table_free(&table);
    VECTOR_FREE(&rows);
    groups_free(&groups);
    return true;
}
