#include "output/views/annotation.h"

#include "query/namesakes.h"

#define MAX_HEADING_COLUMNS 78

void annotation_add_columns(struct table *table) {
    table_add_amount_columns(table, "Self", "self", false);
    TABLE_ADD_COLUMNS(table, BAR_COLUMN);
    table_add_amount_columns(table, "Total", "total", true);
}

void annotation_add_heading(struct table *table, const char *prefix, const char *function,
                            const char *location) {
    char *name = namesakes_fit(table->namesakes, function, MAX_HEADING_COLUMNS);
    table_add_heading(table, memory_format("%s%s in %s", prefix, name, location));
    free(name);
}

static void add_amount(struct table *table, const struct request *request, struct amount amount) {
    if (amount.value || request->page.format != PAGE_TEXT)
        table_add_amount(table, amount, request->report->total.value);
    else
        TABLE_ADD_CELLS(table, BLANK_CELL, BLANK_CELL, BLANK_CELL);
}

void annotation_add_cells(struct table *table, const struct request *request, const struct flat_row *row,
                          int64_t hottest) {
    static const struct flat_row idle = {0};
    if (!row) row = &idle;
    add_amount(table, request, row->self);
    TABLE_ADD_CELLS(table, SHARE_CELL(row->total.value, hottest));
    add_amount(table, request, row->total);
}

static int compare_largest_total_first(const void *left_item, const void *right_item) {
    const struct flat_row *left = left_item, *right = right_item;
    return left->total.value != right->total.value ? COMPARE(right->total.value, left->total.value)
                                                   : COMPARE(left->code, right->code);
}

flat_list annotation_find_rows(const struct request *request, const struct groups *groups) {
    bool *is_chosen = memory_zeroed(groups->members.count, sizeof *is_chosen);
    PROFILE_EACH (frame, &request->report->profile, frames)
        is_chosen[groups_of_frame(groups, frame)] |= request->is_chosen[frame->function_id];
    flat_list rows = flat_build(groups);
    size_t kept = 0;
    VECTOR_EACH (row, &rows)
        if (is_chosen[row->code]) rows.items[kept++] = *row;
    rows.count = kept;
    VECTOR_SORT(&rows, compare_largest_total_first);
    if (request->page.row_limit && kept > request->page.row_limit) rows.count = request->page.row_limit;
    free(is_chosen);
    return rows;
}

bool annotation_finish(const struct request *request, struct table *table) {
    struct request unlimited = *request;
    unlimited.page.row_limit = 0;
    return request_finish_table(&unlimited, table);
}
