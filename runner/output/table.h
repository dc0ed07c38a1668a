// The one table. Cells keep their values, and become text, CSV or JSON only when the table is printed.
#ifndef TICKPROF_OUTPUT_TABLE_H
#define TICKPROF_OUTPUT_TABLE_H

#include "base/memory.h"
#include "output/page.h"
#include "query/report.h"

// With fewer samples, a share may be out by more than half.
#define TABLE_FEW_SAMPLES 10

#define TABLE_UNRELIABLE_MARK "?"
#define TABLE_GAP "..." // The remark that stands for rows which are left out.

enum column_type {
    COLUMN_TEXT,
    COLUMN_NAME, // Of a function.
    COLUMN_PATH, // A path or a line, of which the end says most.
    COLUMN_INTEGER,
    COLUMN_REAL, // Its cells have their digits as text.
    COLUMN_DURATION,
    COLUMN_FINE_DURATION, // Down to nanoseconds.
    COLUMN_SHARE,
    COLUMN_VALUE, // In the table's unit. Its field gets that unit's ending, such as "_bytes".
    COLUMN_VALUE_CHANGE,
    COLUMN_SHARE_CHANGE,
    COLUMN_FLAG, // For CSV and JSON alone.
    COLUMN_BAR,  // For a terminal alone.
};

struct column {
    const char *title; // In text; NULL leaves the column out there.
    const char *field; // The same for CSV and JSON. Scripts rely on it.
    enum column_type type;
    bool is_optional; // A narrow terminal goes without.
};

#define COLUMN(title, field, type) ((struct column){title, field, COLUMN_##type, false})
#define OPTIONAL_COLUMN(title, field, type) ((struct column){title, field, COLUMN_##type, true})
#define BAR_COLUMN OPTIONAL_COLUMN("", NULL, BAR)

enum cell_colour { CELL_PLAIN, CELL_RED, CELL_GREEN };

// A zeroed cell is blank. The last column of text is the one that is shortened to fit the page.
struct cell {
    const char *text;
    const char *mark;      // Follows the text, even if that is shortened; or NULL.
    int64_t number, whole; // A share or a bar is `number` out of `whole`.
    uint32_t depth;        // Of the text in a tree.
    uint8_t colour;
    bool is_filled, is_rough;
    bool is_unreliable; // See unreliable.h.
};

#define BLANK_CELL ((struct cell){0})
#define TEXT_CELL(value) ((struct cell){.is_filled = true, .text = (value)})
#define MARKED_CELL(value, suffix, level)                                                                    \
    ((struct cell){.is_filled = true, .text = (value), .mark = (suffix), .depth = (level)})
#define NUMBER_CELL(value) ((struct cell){.is_filled = true, .number = (value)})
#define SHARE_CELL(part, of) ((struct cell){.is_filled = true, .number = (part), .whole = (of)})

// Blank for ROW_UNKNOWN, and for zero.
struct cell cell_if_known(int64_t number);
struct cell cell_unless_zero(int64_t number);

// A line between the rows of a text table.
struct aside {
    size_t before_row;
    const char *text;
    uint32_t depth;
    enum {
        ASIDE_REMARK,  // In the last column.
        ASIDE_DETAIL,  // The same, but on a narrow page it starts further left.
        ASIDE_HEADING, // Has the whole width.
    } kind;
};

struct fact {
    struct column column;
    struct cell cell;
};

// Starts as table_for gives it.
struct table {
    enum metric_unit unit;
    struct namesakes *namesakes;
    VECTOR(struct column) columns;
    VECTOR(struct cell) cells;
    VECTOR(struct aside) asides;
    VECTOR(struct fact) facts; // Members of the JSON object.
    string_list notes, kept_texts;
    bool has_variances;         // Then those, and not the numbers of samples, tell how sure an amount is.
    bool has_only_totals;       // Of threads, which are right even where their shares are unreliable.
    bool flags_unreliable_rows; // In a last column of CSV and JSON.
};

static inline struct table table_for(const struct report *report) {
    return (struct table){.unit = report->metric.unit,
                          .namesakes = report->names.namesakes,
                          .has_variances = report->metric.is_of_heap || report->metric.is_peak};
}

// All columns come first, then the cells row by row. Their text is borrowed until table_free.
#define TABLE_ADD_COLUMNS(table, ...)                                                                        \
    table_add_columns(table, (struct column[]){__VA_ARGS__}, COUNT_OF(((struct column[]){__VA_ARGS__})))
#define TABLE_ADD_CELLS(table, ...)                                                                          \
    table_add_cells(table, (struct cell[]){__VA_ARGS__}, COUNT_OF(((struct cell[]){__VA_ARGS__})))
void table_add_columns(struct table *table, const struct column *columns, size_t count);
void table_add_cells(struct table *table, const struct cell *cells, size_t count);

// An amount has three columns: value, share and samples. Their fields start with `prefix`.
void table_add_amount_columns(struct table *table, const char *title, const char *prefix, bool is_optional);
void table_add_amount(struct table *table, struct amount amount, int64_t whole);

// These take over the text.
const char *table_keep(struct table *table, char *text);
void table_add_heading(struct table *table, char *text);
void table_add_remark(struct table *table, char *text, uint32_t depth);
void table_add_detail(struct table *table, char *text);
void table_add_note(struct table *table, char *text);

void table_add_fact(struct table *table, const char *field, enum column_type type, struct cell cell);
void table_add_facts_as_row(struct table *table); // To a table without columns.

static inline size_t table_row_count(const struct table *table) {
    return table->cells.count / table->columns.count;
}

// In the page's format, up to its limit of rows.
void table_print(struct table *table, const struct page *page);
void table_free(struct table *table);

// The parts of table_print.
void table_print_text(const struct table *table, const struct page *page);
void table_print_csv(const struct table *table, const struct page *page);
void table_print_json(const struct table *table, const struct page *page);

#endif
