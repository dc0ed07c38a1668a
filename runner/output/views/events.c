// Functions, or other groups, by their own counts of each of the kernel's events, and the ratios of those.
#include "output/views/views.h"

#include "domain/counter.h"
#include "output/key_columns.h"
#include "output/views/ratios.h"
#include "query/call_tree.h"
#include "query/counters.h"
#include "query/flat.h"
#include "query/load.h"

#include <string.h>

struct row {
    const struct report *report; // The first in which it has a count, with that one's subject and mark.
    struct subject subject;
    const char *mark;
    size_t number;
    struct amount amounts[COUNTER_MAX];
};

struct counts {
    metric_list metrics;                // The first orders the rows.
    struct report reports[COUNTER_MAX]; // One for each, as far as they are loaded.
    size_t loaded;
    unsigned keys;
    VECTOR(struct row) rows;
    struct map row_numbers;
};

static size_t index_of(const struct counts *counts, const char *name) {
    size_t index = 0;
    while (index < counts->metrics.count && strcmp(counts->metrics.items[index]->name, name) != 0) index++;
    return index;
}

static bool has_ratio(const struct counts *counts, const struct ratio *ratio) {
    return index_of(counts, ratio->part) < counts->metrics.count &&
           index_of(counts, ratio->whole) < counts->metrics.count;
}

static void move_to_front(struct counts *counts, const char *name) {
    const struct metric **items = counts->metrics.items;
    for (size_t index = index_of(counts, name); index > 0 && index < counts->metrics.count; index--) {
        const struct metric *earlier = items[index - 1];
        items[index - 1] = items[index];
        items[index] = earlier;
    }
}

static void add_counts(struct counts *counts, size_t index) {
    const struct report *report = &counts->reports[index];
    struct groups groups = groups_build(report, counts->keys);
    flat_list flat = flat_build(&groups);
    VECTOR_EACH (each, &flat) {
        if (!each->self.value) continue;
        struct subject subject = groups.members.items[each->context];
        subject.frame = groups_frame(&groups, each->code);
        struct map_key key = keys_identity(report, counts->keys, subject);
        if (!map_get(&counts->row_numbers, key)) {
            VECTOR_PUSH(&counts->rows,
                        {report, subject, call_tree_mark(each->inlined_value, each->total.value),
                         .number = counts->rows.count});
            map_put(&counts->row_numbers, key, counts->rows.count);
        }
        counts->rows.items[map_get(&counts->row_numbers, key) - 1].amounts[index] = each->self;
    }
    VECTOR_FREE(&flat);
    groups_free(&groups);
}

// The rows of the first metric come first, and flat_build has sorted them.
static bool load_counts(struct counts *counts, const struct request *request) {
    VECTOR_EACH (metric, &counts->metrics) {
        struct report_options options = request->report->options;
        options.metric_name = (*metric)->name;
        struct report *report = &counts->reports[counts->loaded];
        if (!report_load(report, &options, request->error)) return false;
        counts->loaded++;
        if (!filter_apply(report, &request->filters, request->error)) return false;
        add_counts(counts, counts->loaded - 1);
    }
    return true;
}

// On a narrow terminal the ratios stand for the counts behind them.
static bool is_in_ratio(const struct counts *counts, const char *name) {
    for (const struct ratio *ratio = ratios; ratio->title; ratio++)
        if (has_ratio(counts, ratio) && (strcmp(ratio->part, name) == 0 || strcmp(ratio->whole, name) == 0))
            return true;
    return false;
}

static const char *field_of(struct table *table, const struct chosen_metric *metric, const char *ending) {
    return table_keep(table, memory_format("%s%s", metric->field, ending));
}

static void add_columns(struct table *table, const struct counts *counts) {
    for (size_t index = 0; index < counts->loaded; index++) {
        const struct chosen_metric *metric = &counts->reports[index].metric;
        bool is_time = metric->unit == METRIC_NANOSECONDS;
        TABLE_ADD_COLUMNS(
            table, {metric->title, NULL, COLUMN_REAL, index > 0 && is_in_ratio(counts, metric->parts[0])},
            {NULL, field_of(table, metric, is_time ? "_seconds" : ""),
             is_time ? COLUMN_DURATION : COLUMN_INTEGER, false},
            COLUMN(index ? NULL : "%", field_of(table, metric, "_percent"), SHARE),
            COLUMN(NULL, field_of(table, metric, "_samples"), INTEGER));
    }
    for (const struct ratio *ratio = ratios; ratio->title; ratio++)
        if (has_ratio(counts, ratio))
            TABLE_ADD_COLUMNS(table, COLUMN(ratio->title, NULL, REAL), COLUMN(NULL, ratio->field, REAL));
    key_columns_add(table, counts->keys);
}

// Each side has samples of its own, so the ratio is only as sure as the one with fewer. A label has none.
static bool add_ratio(struct table *table, const struct ratio *ratio, struct amount part,
                      struct amount whole) {
    if (whole.value <= 0 || !whole.samples) {
        TABLE_ADD_CELLS(table, BLANK_CELL, BLANK_CELL);
        return false;
    }
    bool is_rough = part.samples < TABLE_FEW_SAMPLES || whole.samples < TABLE_FEW_SAMPLES;
    char *shown = memory_format("%s%s", is_rough ? "~" : "",
                                ratio_text(ratio, (double)part.value, (double)whole.value, true).text);
    char *exact = memory_copy_string(ratio_text(ratio, (double)part.value, (double)whole.value, false).text);
    TABLE_ADD_CELLS(table, TEXT_CELL(table_keep(table, shown)), TEXT_CELL(table_keep(table, exact)));
    return is_rough;
}

// Returns whether it has a rough ratio.
static bool add_row(struct table *table, const struct counts *counts, const struct row *row) {
    for (size_t index = 0; index < counts->loaded; index++) {
        struct amount amount = row->amounts[index];
        char *shown = memory_copy_string(unit_text(counts->reports[index].metric.unit, amount.value).text);
        TABLE_ADD_CELLS(table, TEXT_CELL(table_keep(table, shown)), NUMBER_CELL(amount.value),
                        SHARE_CELL(amount.value, counts->reports[index].total.value),
                        NUMBER_CELL(amount.samples));
    }
    bool is_rough = false;
    for (const struct ratio *ratio = ratios; ratio->title; ratio++)
        if (has_ratio(counts, ratio))
            is_rough |= add_ratio(table, ratio, row->amounts[index_of(counts, ratio->part)],
                                  row->amounts[index_of(counts, ratio->whole)]);
    key_columns_add_cells(table, row->report, counts->keys, row->subject, row->mark);
    return is_rough;
}

static void print_counts(const struct counts *counts, const struct request *request) {
    struct table table = table_for(&counts->reports[0]);
    add_columns(&table, counts);
    bool is_rough = false;
    VECTOR_EACH (row, &counts->rows) {
        bool is_shown = !request->page.row_limit || row->number < request->page.row_limit;
        is_rough |= add_row(&table, counts, row) && is_shown;
    }
    if (is_rough && request->page.format == PAGE_TEXT)
        table_add_note(
            &table, memory_format("~ marks a ratio with under %d samples on one side.", TABLE_FEW_SAMPLES));
    for (size_t index = 1; index < counts->loaded; index++) {
        char *note = counters_scaling_note(&counts->reports[index]);
        if (note) table_add_note(&table, note);
    }
    struct request first = *request;
    first.report = &counts->reports[0];
    request_finish_table(&first, &table);
}

bool events_print(const struct request *request) {
    const struct report *report = request->report;
    struct counts *counts = memory_zeroed(1, sizeof *counts);
    counts->metrics = counters_list(&report->profile);
    counts->keys = request->keys ? request->keys : KEY_FUNCTION;
    move_to_front(counts, report->metric.parts[0]);
    bool is_loaded =
        counts->metrics.count
            ? load_counts(counts, request)
            : error_set(request->error,
                        "%s has no sampled events: record with --event NAME, or --collect uarch-exploration",
                        report->options.path_count > 1 ? "one of the profiles" : report->options.paths[0]);
    if (is_loaded) print_counts(counts, request);
    for (size_t index = 0; index < counts->loaded; index++) report_free(&counts->reports[index]);
    VECTOR_FREE(&counts->metrics);
    VECTOR_FREE(&counts->rows);
    map_free(&counts->row_numbers);
    free(counts);
    return is_loaded;
}
