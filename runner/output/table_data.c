// A table for programs: CSV or JSON, with times in seconds and shares in percent.
#include "output/table.h"

#include "base/clock.h"
#include "base/text.h"
#include "output/json.h"

#include <inttypes.h>
#include <sqlite3.h>
#include <string.h>

static struct short_text format_number(const struct table *table, const struct cell *cell,
                                       enum column_type type) {
    struct short_text result;
    bool is_value = type == COLUMN_VALUE || type == COLUMN_VALUE_CHANGE;
    if (type == COLUMN_DURATION || (is_value && table->unit == METRIC_NANOSECONDS))
        snprintf(result.text, sizeof result.text, "%.6f", (double)cell->number / NS_PER_SECOND);
    else if (type == COLUMN_FINE_DURATION)
        snprintf(result.text, sizeof result.text, "%.9f", (double)cell->number / NS_PER_SECOND);
    else if (type == COLUMN_REAL)
        snprintf(result.text, sizeof result.text, "%s", cell->text);
    else if (type == COLUMN_SHARE || type == COLUMN_SHARE_CHANGE)
        snprintf(result.text, sizeof result.text, "%.3f",
                 cell->whole ? 100.0 * (double)cell->number / (double)cell->whole : 0);
    else if (type == COLUMN_FLAG)
        snprintf(result.text, sizeof result.text, "%s", cell->number ? "true" : "false");
    else
        snprintf(result.text, sizeof result.text, "%" PRId64, cell->number);
    return result;
}

// A spreadsheet runs what starts like a formula, even in quotes, unless an apostrophe comes first.
static void print_csv_text(const char *text, FILE *out) {
    char *safe = text_escape(text);
    bool is_formula = strspn(safe + strspn(safe, " "), "=+-@") > 0;
    char *quoted = sqlite3_mprintf("\"%s%w\"", is_formula ? "'" : "", safe);
    if (!quoted) memory_exhausted();
    fputs(quoted, out);
    sqlite3_free(quoted);
    free(safe);
}

// Without cells, the header.
static void print_csv_row(const struct table *table, const struct cell *cells, FILE *out) {
    const char *separator = "";
    VECTOR_EACH (column, &table->columns) {
        const struct cell *cell = cells ? &cells[column - table->columns.items] : NULL;
        if (!column->field) continue;
        fputs(separator, out);
        separator = ",";
        if (!cell)
            fputs(column->field, out);
        else if (cell->text && column->type != COLUMN_REAL)
            print_csv_text(cell->text, out);
        else if (cell->is_filled)
            fputs(format_number(table, cell, column->type).text, out);
    }
    fputc('\n', out);
}

void table_print_csv(const struct table *table, const struct page *page) {
    print_csv_row(table, NULL, page->out);
    for (size_t first = 0; first < table->cells.count && !ferror(page->out); first += table->columns.count)
        print_csv_row(table, &table->cells.items[first], page->out);
    VECTOR_EACH (note, &table->notes) page->on_note(*note);
}

static void write_member(struct json *json, const struct table *table, const struct column *column,
                         const struct cell *cell) {
    if (!column->field) return;
    if (!cell->is_filled)
        json_null(json, column->field);
    else if (cell->text && column->type != COLUMN_REAL)
        json_text(json, column->field, cell->text);
    else if (column->type == COLUMN_FLAG)
        json_flag(json, column->field, cell->number);
    else
        json_decimal(json, column->field, format_number(table, cell, column->type).text);
}

void table_print_json(const struct table *table, const struct page *page) {
    struct json *json = json_start(page->out, JSON_INDENTED);
    VECTOR_EACH (fact, &table->facts) write_member(json, table, &fact->column, &fact->cell);
    json_open_array(json, "rows");
    for (size_t first = 0; first < table->cells.count && !ferror(page->out); first += table->columns.count) {
        json_open_object(json, NULL);
        for (size_t index = 0; index < table->columns.count; index++)
            write_member(json, table, &table->columns.items[index], &table->cells.items[first + index]);
        json_close_object(json);
    }
    json_close_array(json);
    json_open_array(json, "notes");
    VECTOR_EACH (note, &table->notes) json_text(json, NULL, *note);
    json_close_array(json);
    json_finish(json);
}
