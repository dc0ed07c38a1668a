#include "output/table.h"

#include "base/text.h"
#include "output/units.h"
#include "query/in_step.h"

#include <string.h>

struct cell cell_if_known(int64_t number) {
    return number == ROW_UNKNOWN ? BLANK_CELL : NUMBER_CELL(number);
}
struct cell cell_unless_zero(int64_t number) {
    return number ? NUMBER_CELL(number) : BLANK_CELL;
}

static struct column with_unit(struct table *table, struct column column) {
    if (column.field && (column.type == COLUMN_VALUE || column.type == COLUMN_VALUE_CHANGE))
        column.field =
            table_keep(table, memory_format("%s_%s", column.field, unit_of(table->unit)->field_ending));
    return column;
}

void table_add_columns(struct table *table, const struct column *columns, size_t count) {
    for (size_t index = 0; index < count; index++)
        VECTOR_PUSH(&table->columns, with_unit(table, columns[index]));
}

void table_add_cells(struct table *table, const struct cell *cells, size_t count) {
    for (size_t index = 0; index < count; index++) VECTOR_PUSH(&table->cells, cells[index]);
}

void table_add_amount_columns(struct table *table, const char *title, const char *prefix, bool is_optional) {
    const char *share = table_keep(table, memory_format("%s_percent", prefix));
    const char *samples = table_keep(table, memory_format("%s_samples", prefix));
    TABLE_ADD_COLUMNS(table, {title, prefix, COLUMN_VALUE, is_optional},
                      {"%", share, COLUMN_SHARE, is_optional}, COLUMN(NULL, samples, INTEGER));
}

// Where levels cancel out, there is no whole to have a share of.
void table_add_amount(struct table *table, struct amount amount, int64_t whole) {
    int64_t samples = labs(amount.samples);
    struct cell share = SHARE_CELL(amount.value, whole);
    share.is_rough = table->has_variances
                         ? amount.value && amount_effective_samples(amount) < TABLE_FEW_SAMPLES
                         : samples > 0 && samples < TABLE_FEW_SAMPLES;
    share.is_unreliable = !table->has_only_totals && in_step_is_notable(amount);
    TABLE_ADD_CELLS(table, NUMBER_CELL(amount.value), whole <= 0 && amount.value ? BLANK_CELL : share,
                    NUMBER_CELL(samples));
}

const char *table_keep(struct table *table, char *text) {
    VECTOR_PUSH(&table->kept_texts, text);
    return text;
}

void table_add_heading(struct table *table, char *text) {
    VECTOR_PUSH(&table->asides, {table_row_count(table), table_keep(table, text), 0, ASIDE_HEADING});
}

void table_add_remark(struct table *table, char *text, uint32_t depth) {
    VECTOR_PUSH(&table->asides, {table_row_count(table), table_keep(table, text), depth, ASIDE_REMARK});
}

void table_add_detail(struct table *table, char *text) {
    VECTOR_PUSH(&table->asides, {table_row_count(table), table_keep(table, text), 0, ASIDE_DETAIL});
}

void table_add_note(struct table *table, char *text) { VECTOR_PUSH(&table->notes, text); }

void table_add_fact(struct table *table, const char *field, enum column_type type, struct cell cell) {
    VECTOR_PUSH(&table->facts, {with_unit(table, (struct column){.field = field, .type = type}), cell});
}

void table_add_facts_as_row(struct table *table) {
    VECTOR_EACH (fact, &table->facts) {
        VECTOR_PUSH(&table->columns, fact->column);
        VECTOR_PUSH(&table->cells, fact->cell);
    }
}

// A remark belongs to the row above it; a heading and a gap lead on to the row below.
static bool is_within(const struct aside *aside, size_t limit) {
    bool leads_on = aside->kind == ASIDE_HEADING || strcmp(aside->text, TABLE_GAP) == 0;
    return aside->before_row + leads_on <= limit;
}

static void apply_limit(struct table *table, size_t limit) {
    int64_t surplus = (int64_t)table_row_count(table) - (int64_t)limit;
    if (!limit || surplus <= 0) return;
    table->cells.count = limit * table->columns.count;
    while (table->asides.count && !is_within(&table->asides.items[table->asides.count - 1], limit))
        table->asides.count--;
    table_add_note(
        table, memory_format("Not shown: %s more row%s.", text_count(surplus).text, text_plural(surplus)));
}

static void flag_unreliable_rows(struct table *table) {
    struct table flagged = {0};
    size_t width = table->columns.count;
    for (size_t first = 0; first < table->cells.count; first += width) {
        const struct cell *row = &table->cells.items[first];
        bool is_unreliable = false;
        for (size_t index = 0; index < width; index++) is_unreliable |= row[index].is_unreliable;
        table_add_cells(&flagged, row, width);
        TABLE_ADD_CELLS(&flagged, NUMBER_CELL(is_unreliable));
    }
    VECTOR_FREE(&table->cells);
    table->cells = flagged.cells;
    TABLE_ADD_COLUMNS(table, COLUMN(NULL, "unreliable", FLAG));
}

void table_print(struct table *table, const struct page *page) {
    apply_limit(table, page->row_limit);
    if (table->flags_unreliable_rows && page->format != PAGE_TEXT) flag_unreliable_rows(table);
    switch (page->format) {
    case PAGE_TEXT: table_print_text(table, page); break;
    case PAGE_CSV: table_print_csv(table, page); break;
    case PAGE_JSON: table_print_json(table, page); break;
    }
}

void table_free(struct table *table) {
    string_list_free(&table->kept_texts);
    string_list_free(&table->notes);
    VECTOR_FREE(&table->columns);
    VECTOR_FREE(&table->cells);
    VECTOR_FREE(&table->asides);
    VECTOR_FREE(&table->facts);
}
