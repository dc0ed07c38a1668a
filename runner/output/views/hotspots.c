// Functions, or other groups, by the time spent in their own code.
#include "output/views/views.h"

#include "output/key_columns.h"
#include "query/call_tree.h"
#include "query/flat.h"
#include "query/waits.h"

static void add_row(struct table *table, const struct groups *groups, const struct flat_row *row) {
    const struct report *report = groups->report;
    table_add_amount(table, row->self, report->total.ns);
    TABLE_ADD_CELLS(table, SHARE_CELL(row->self.ns, report->total.ns));
    if (row->code) table_add_amount(table, row->total, report->total.ns);
    struct subject subject = groups->members.items[row->context];
    subject.frame = groups_frame(groups, row->code);
    key_columns_add_cells(table, report, groups->keys, subject,
                          call_tree_mark(row->inlined_ns, row->total.ns));
}

static void fill(struct table *table, const struct request *request, unsigned keys, bool own_time_only) {
    bool has_code = keys & KEYS_OF_CODE;
    TABLE_ADD_COLUMNS(table,
                      AMOUNT_COLUMNS(has_code ? "Self" : waits_metric_title(request->report), "self", false),
                      BAR_COLUMN);
    if (has_code) TABLE_ADD_COLUMNS(table, AMOUNT_COLUMNS("Total", "total", true));
    key_columns_add(table, keys);

    struct groups groups = groups_build(request->report, keys);
    flat_list rows = flat_build(&groups);
    VECTOR_EACH (row, &rows)
        if (row->self.ns || (!own_time_only && filter_admits(request->report, &request->filters, KEYS_OF_CODE,
                                                             groups.members.items[row->code])))
            add_row(table, &groups, row);
    VECTOR_FREE(&rows);
    groups_free(&groups);
}

void hotspots_fill(struct table *table, const struct request *request, bool own_time_only) {
    if (request->keys == KEY_RANK)
        imbalance_fill(table, request);
    else
        fill(table, request, request->keys ? request->keys : KEY_FUNCTION, own_time_only);
}

bool hotspots_print(const struct request *request) {
    struct table table = {0};
    hotspots_fill(&table, request, false);
    return request_finish_table(request, &table);
}

bool modules_print(const struct request *request) {
    struct table table = {0};
    fill(&table, request, request->keys | KEY_MODULE, false);
    return request_finish_table(request, &table);
}
