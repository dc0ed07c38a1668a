// Functions, or other groups, by the samples in their own code.
#include "output/views/views.h"

#include "output/key_columns.h"
#include "output/unreliable.h"
#include "output/views/mode_use.h"
#include "query/call_tree.h"
#include "query/flat.h"

enum { ROOM_FOR_ALL_COLUMNS = 90 };

// On a narrow page the total is only a share, so that the kernel's column does not push out the module's.
static void add_total_columns(struct table *table, const struct page *page, enum mode_columns modes) {
    size_t first = table->columns.count;
    table_add_amount_columns(table, "Total", "total", true);
    if (!modes || !page->columns || page->columns >= ROOM_FOR_ALL_COLUMNS) return;
    table->columns.items[first + 1].title = table->columns.items[first].title;
    table->columns.items[first].title = NULL;
}

static void add_row(struct table *table, const struct groups *groups, enum mode_columns modes,
                    const struct flat_row *row) {
    const struct report *report = groups->report;
    table_add_amount(table, row->self, report->total.value);
    TABLE_ADD_CELLS(table, SHARE_CELL(row->self.value, report->total.value));
    mode_use_add_cells(table, modes, &row->self_modes);
    if (row->code) table_add_amount(table, row->total, report->total.value);
    struct subject subject = groups->members.items[row->context];
    subject.frame = groups_frame(groups, row->code);
    key_columns_add_cells(table, report, groups->keys, subject,
                          call_tree_mark(row->inlined_value, row->total.value));
    mode_use_add_values(table, modes, &row->self_modes);
}

static void fill(struct table *table, const struct request *request, unsigned keys, bool is_self_only) {
    bool has_code = keys & KEYS_OF_CODE;
    table->has_only_totals = unreliable_spares(request, keys);
    table_add_amount_columns(table, has_code ? "Self" : request->report->metric.title, "self", false);
    TABLE_ADD_COLUMNS(table, BAR_COLUMN);
    enum mode_columns modes = keys & KEY_MODE ? MODE_COLUMNS_NONE : mode_use_choose_columns(request->report);
    mode_use_add_columns(table, modes);
    if (has_code) add_total_columns(table, &request->page, modes);
    key_columns_add(table, keys);
    mode_use_add_fields(table, modes);

    struct groups groups = groups_build(request->report, keys);
    flat_list rows = flat_build(&groups);
    VECTOR_EACH (row, &rows)
        if (row->self.value ||
            (!is_self_only && filter_admits(request->report, &request->filters, KEYS_OF_CODE,
                                            groups.members.items[row->code])))
            add_row(table, &groups, modes, row);
    VECTOR_FREE(&rows);
    groups_free(&groups);
}

void hotspots_fill(struct table *table, const struct request *request, bool is_self_only) {
    if (request->keys == KEY_RANK)
        imbalance_fill(table, request);
    else
        fill(table, request, request->keys ? request->keys : KEY_FUNCTION, is_self_only);
}

bool hotspots_print(const struct request *request) {
    struct table table = table_for(request->report);
    hotspots_fill(&table, request, false);
    if (request->page.format == PAGE_TEXT) mode_use_add_note(&table, request->report);
    return request_finish_table(request, &table);
}

bool modules_print(const struct request *request) {
    struct table table = table_for(request->report);
    fill(&table, request, request->keys | KEY_MODULE, false);
    return request_finish_table(request, &table);
}
