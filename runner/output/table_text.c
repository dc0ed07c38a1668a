// A table for people: aligned, and on a terminal fitted to its width, with bars and colour.
#include "output/table.h"

#include "base/text.h"
#include "output/units.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#define GAP 2
#define MAX_INNER_COLUMNS 64      // For text that has other columns after it...
#define MAX_INNER_SHARE_OF_PAGE 6 // ...and on a page with a width, at most this fraction of it.
#define MIN_TEXT_COLUMNS 8
#define GOOD_LAST_COLUMNS 20 // Optional columns give way to this.
#define GOOD_DETAIL_COLUMNS 68
#define ROOM_FOR_LONG_MARK 48
#define MAX_LAST_COLUMNS 4096
#define MAX_INDENT_COLUMNS 120
#define BAR_SHARE_OF_PAGE 14
#define USUAL_BAR_COLUMNS 8
#define ROUGH_MARK "~"

#define BOLD "\033[1m"
#define FAINT "\033[2m"
#define RED "\033[31m"
#define GREEN "\033[32m"
#define YELLOW "\033[33m"
#define RESET "\033[0m"

struct layout {
    const struct table *table;
    const struct page *page;
    size_t *widths; // Zero for a column that is left out.
    size_t last;
};

static bool is_text(enum column_type type) {
    return type == COLUMN_TEXT || type == COLUMN_NAME || type == COLUMN_PATH;
}

static char *fit(const struct table *table, const char *text, enum column_type type, size_t max_columns) {
    if (type == COLUMN_NAME) return namesakes_fit(table->namesakes, text, max_columns);
    return type == COLUMN_PATH ? text_fit_end(text, max_columns) : text_fit(text, max_columns);
}

static const char *fit_mark(const char *mark, size_t room) {
    if (!mark) return "";
    bool is_inlined = strcmp(mark, MARK_INLINED) == 0 || strcmp(mark, MARK_PARTLY_INLINED) == 0;
    if (is_inlined && room < ROOM_FOR_LONG_MARK) mark = MARK_INLINED_SHORT;
    return text_width(mark) + MIN_TEXT_COLUMNS <= room ? mark : "";
}

// Too deep a level is given as a number, so that the name still has room.
static char *format_text(const struct table *table, const struct cell *cell, enum column_type type,
                         size_t max_columns) {
    size_t max_indent = MIN(max_columns / 2, MAX_INDENT_COLUMNS), indent = (size_t)cell->depth * 2;
    char *prefix = indent <= max_indent ? memory_format("%*s", (int)indent, "")
                                        : memory_format("%*" PRIu32 "> ", (int)max_indent - 2, cell->depth);
    size_t room = MAX(max_columns, strlen(prefix) + MIN_TEXT_COLUMNS / 2) - strlen(prefix);
    const char *mark = fit_mark(cell->mark, room);
    char *fitted = fit(table, cell->text, type, room - text_width(mark));
    char *text = memory_format("%s%s%s", prefix, fitted, mark);
    free(prefix);
    free(fitted);
    return text;
}

static char *format_bar(const struct cell *cell, size_t columns, bool has_unicode) {
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    double share =
        cell->whole > 0 && cell->number > 0 ? MIN((double)cell->number / (double)cell->whole, 1) : 0;
    size_t length = (size_t)(share * (double)columns * 8) + (has_unicode ? 0 : 4);
    struct memory_stream bar;
    memory_stream_open(&bar);
    for (; length >= 8; length -= 8) fputs(has_unicode ? "█" : "#", bar.file);
    if (has_unicode) fputs(eighths[length], bar.file);
    return memory_stream_close(&bar);
}

static const char *share_mark(const struct cell *cell) {
    return cell->is_unreliable ? TABLE_UNRELIABLE_MARK : cell->is_rough ? ROUGH_MARK : "";
}

static char *format_cell(const struct table *table, const struct page *page, const struct cell *cell,
                         enum column_type type, size_t max_columns) {
    if (!cell->is_filled) return memory_copy_string("");
    if (cell->text) return format_text(table, cell, type, max_columns);
    const char *sign = cell->number < 0 ? "-" : "+";
    switch (type) {
    case COLUMN_DURATION: return memory_copy_string(text_duration(cell->number).text);
    case COLUMN_FINE_DURATION: return memory_copy_string(text_fine_duration(cell->number).text);
    case COLUMN_SHARE:
        return memory_format("%s%s", share_mark(cell), text_percent(cell->number, cell->whole).text);
    case COLUMN_VALUE: return memory_copy_string(unit_text(table->unit, cell->number).text);
    case COLUMN_VALUE_CHANGE: return memory_copy_string(unit_change(table->unit, cell->number).text);
    case COLUMN_SHARE_CHANGE:
        return memory_format("%s%s", sign, text_percent(labs(cell->number), cell->whole).text);
    case COLUMN_BAR: return format_bar(cell, max_columns, page->has_unicode);
    default: return memory_format("%" PRId64, cell->number);
    }
}

static size_t measure_column(const struct table *table, const struct page *page, size_t index) {
    const struct column *column = &table->columns.items[index];
    if (!column->title || (column->type == COLUMN_BAR && !page->has_bars)) return 0;
    if (column->type == COLUMN_BAR)
        return page->columns ? MAX(page->columns / BAR_SHARE_OF_PAGE, 1) : USUAL_BAR_COLUMNS;
    size_t width = text_width(column->title), most = MAX_INNER_COLUMNS;
    if (page->columns) most = MAX(MIN_TEXT_COLUMNS, MIN(most, page->columns / MAX_INNER_SHARE_OF_PAGE));
    if (column->type == COLUMN_PATH) most += most / 2;
    for (; index < table->cells.count; index += table->columns.count) {
        char *text = format_cell(table, page, &table->cells.items[index], column->type, most);
        size_t cell_width = text_width(text);
        width = MAX(width, cell_width);
        free(text);
    }
    return width;
}

static struct layout lay_out(const struct table *table, const struct page *page) {
    struct layout layout = {table, page, memory_zeroed(table->columns.count, sizeof(size_t)),
                            table->columns.count - 1};
    while (!table->columns.items[layout.last].title) layout.last--;
    size_t used = 0;
    for (size_t index = 0; index < layout.last; index++)
        if ((layout.widths[index] = measure_column(table, page, index))) used += layout.widths[index] + GAP;
    for (size_t index = layout.last;
         page->columns && index-- > 0 && used + GOOD_LAST_COLUMNS > page->columns;) {
        if (!table->columns.items[index].is_optional || !layout.widths[index]) continue;
        used -= layout.widths[index] + GAP;
        layout.widths[index] = 0;
    }
    layout.widths[layout.last] = !is_text(table->columns.items[layout.last].type)
                                     ? measure_column(table, page, layout.last)
                                 : page->columns ? MAX(page->columns, used + MIN_TEXT_COLUMNS) - used
                                                 : MAX_LAST_COLUMNS;
    return layout;
}

static const char *colour_of(const struct cell *cell, enum column_type type) {
    if (cell->colour != CELL_PLAIN) return cell->colour == CELL_RED ? RED : GREEN;
    if (type == COLUMN_BAR) return cell->number > cell->whole / 5 ? RED : YELLOW;
    bool is_zero = (type == COLUMN_DURATION || type == COLUMN_VALUE || type == COLUMN_SHARE) && !cell->number;
    return cell->is_rough || cell->is_unreliable || is_zero ? FAINT : "";
}

// Without cells, the header.
static void print_row(const struct layout *layout, const struct cell *cells) {
    size_t spaces_owed = 0;
    for (size_t index = 0; index <= layout->last; index++) {
        size_t width = layout->widths[index];
        if (!width) continue;
        const struct column *column = &layout->table->columns.items[index];
        char *text = cells ? format_cell(layout->table, layout->page, &cells[index], column->type, width)
                           : text_fit(column->title, width);
        size_t padding = width - MIN(width, text_width(text));
        bool is_left = is_text(column->type) || column->type == COLUMN_BAR;
        if (!is_left) spaces_owed += padding;
        if (*text) {
            const char *colour = !layout->page->has_colour ? ""
                                 : cells                   ? colour_of(&cells[index], column->type)
                                                           : BOLD;
            fprintf(layout->page->out, "%*s%s%s%s", (int)spaces_owed, "", colour, text, *colour ? RESET : "");
            spaces_owed = 0;
        }
        spaces_owed += GAP + (is_left ? padding : 0);
        free(text);
    }
    fputc('\n', layout->page->out);
}

static void print_detail(const struct layout *layout, const char *text) {
    size_t indent = GAP, columns = layout->page->columns;
    for (size_t index = 0; index < layout->last; index++)
        if (layout->widths[index]) indent += layout->widths[index] + GAP;
    if (columns) indent = MIN(indent, columns - MIN(columns, GOOD_DETAIL_COLUMNS));
    char *fitted = text_fit(text, columns ? columns - indent : MAX_LAST_COLUMNS);
    fprintf(layout->page->out, "%*s%s\n", (int)indent, "", fitted);
    free(fitted);
}

static void print_aside(const struct layout *layout, const struct aside *aside) {
    if (aside->kind == ASIDE_DETAIL) {
        print_detail(layout, aside->text);
        return;
    }
    if (aside->kind == ASIDE_HEADING) {
        page_print_blank_line(layout->page);
        page_print_line(layout->page, "%s", aside->text);
        return;
    }
    struct cell *cells = memory_zeroed(layout->table->columns.count, sizeof *cells);
    cells[layout->last] = MARKED_CELL(aside->text, NULL, aside->depth);
    print_row(layout, cells);
    free(cells);
}

static bool shows_mark(const struct layout *layout, const char *mark) {
    const struct table *table = layout->table;
    for (size_t index = 0; index < table->cells.count; index++)
        if (strcmp(share_mark(&table->cells.items[index]), mark) == 0 &&
            layout->widths[index % table->columns.count])
            return true;
    return false;
}

void table_print_text(const struct table *table, const struct page *page) {
    struct layout layout = lay_out(table, page);
    print_row(&layout, NULL);
    size_t row_count = table_row_count(table), aside = 0;
    for (size_t row = 0; row <= row_count && !ferror(page->out); row++) {
        for (; aside < table->asides.count && table->asides.items[aside].before_row == row; aside++)
            print_aside(&layout, &table->asides.items[aside]);
        if (row < row_count) print_row(&layout, &table->cells.items[row * table->columns.count]);
    }
    if (shows_mark(&layout, ROUGH_MARK))
        page_print_line(page, ROUGH_MARK " marks a share that rests on too few samples (under %d).",
                        TABLE_FEW_SAMPLES);
    if (shows_mark(&layout, TABLE_UNRELIABLE_MARK))
        page_print_line(page, TABLE_UNRELIABLE_MARK
                        " marks what is unreliable, since its samples were in step with the tick.");
    VECTOR_EACH (note, &table->notes) page_print_line(page, "%s", *note);
    free(layout.widths);
}
