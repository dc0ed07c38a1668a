// The source of a function with the value of each line, file by file.
#include "output/views/views.h"

#include "base/text.h"
#include "output/source_text.h"
#include "output/views/annotation.h"

#include <inttypes.h>

#define MAX_GAP_LINES 30
#define MAX_CLOSING_LINES 8

struct line {
    size_t section; // One for each function and file, in the order of their hottest lines.
    const struct profile_frame *frame;
    const struct flat_row *row;
};

struct printing {
    const struct request *request;
    struct table table;
    int64_t hottest;
    struct map warned_files;
};

static int compare_lines(const void *left_item, const void *right_item) {
    const struct line *left = left_item, *right = right_item;
    return left->section != right->section ? COMPARE(left->section, right->section)
                                           : COMPARE(left->frame->line, right->frame->line);
}

static void add_row(struct printing *printing, const struct profile_frame *frame,
                    const struct source_text *text, size_t number, const struct flat_row *row) {
    static const char *const states[] = {"same", "unchecked", "changed", "missing"};
    const struct report *report = printing->request->report;
    annotation_add_cells(&printing->table, printing->request, row, printing->hottest);
    TABLE_ADD_CELLS(
        &printing->table, TEXT_CELL(PROFILE_ROW(&report->profile, functions, frame->function_id)->name),
        TEXT_CELL(report_file_path(report, frame->file_id)), TEXT_CELL(states[text->state]),
        cell_unless_zero((int64_t)number),
        TEXT_CELL(number ? table_keep(&printing->table, source_text_line(text, number)) : "[no line]"));
}

// The line with the brace that ends a function, if one soon follows; or 0.
static size_t find_closing_line(const struct source_text *text, size_t last_sampled) {
    for (size_t number = last_sampled;
         number && number <= text->lines.count && number <= last_sampled + MAX_CLOSING_LINES; number++)
        if (*text->lines.items[number - 1] == '}') return number;
    return 0;
}

// By line number, for the lines that the text has.
static bool *choose_lines(const struct report *report, const struct line *first, const struct line *end,
                          const struct source_text *text) {
    size_t count = text->lines.count, closing = find_closing_line(text, end[-1].frame->line);
    bool *is_shown = memory_zeroed(count + 1, sizeof *is_shown);
    for (const struct line *line = first; line < end; line++)
        if (line->frame->line && line->frame->line <= count) is_shown[line->frame->line] = true;
    const struct profile_function *function =
        PROFILE_ROW(&report->profile, functions, first->frame->function_id);
    bool is_home = function->file_id == first->frame->file_id && function->line && function->line <= count;
    if (is_home) is_shown[function->line] = true;
    if (closing) is_shown[closing] = true;
    source_text_widen(is_shown, count + 1, MAX_GAP_LINES);
    for (size_t number = closing + 1; closing && number <= count; number++) is_shown[number] = false;
    for (size_t number = 0; is_home && number < function->line; number++) is_shown[number] = false;
    return is_shown;
}

static void add_section(struct printing *printing, const struct line *first, const struct line *end) {
    const struct report *report = printing->request->report;
    const struct profile_frame *frame = first->frame;
    struct source_text text = {.state = SOURCE_MISSING};
    if (frame->file_id)
        text = source_text_find(PROFILE_ROW(&report->profile, files, frame->file_id),
                                &printing->request->source_folders, SOURCE_FOR_USER);
    annotation_add_heading(&printing->table, "",
                           PROFILE_ROW(&report->profile, functions, frame->function_id)->name,
                           frame->file_id ? text.path : report_module_name(report, frame->function_id));
    char *warning = frame->file_id && !map_get(&printing->warned_files, MAP_KEY(frame->file_id, 0))
                        ? source_text_warning(&text)
                        : NULL;
    if (warning) table_add_note(&printing->table, warning);
    map_put(&printing->warned_files, MAP_KEY(frame->file_id, 0), true);

    bool *is_shown = choose_lines(report, first, end, &text);
    const struct line *next = first;
    for (size_t number = 0, last = 0; number <= text.lines.count; number++) {
        bool has_value = next < end && next->frame->line == number;
        if (!has_value && (!number || !is_shown[number])) continue;
        if (last && number > last + 1) table_add_remark(&printing->table, memory_copy_string(TABLE_GAP), 0);
        add_row(printing, frame, &text, last = number, has_value ? next++->row : NULL);
    }
    for (; next < end; next++) add_row(printing, frame, &text, next->frame->line, next->row);
    free(is_shown);
    source_text_free(&text);
}

static void add_sections(struct printing *printing, const struct groups *groups, const flat_list *rows) {
    VECTOR(struct line) lines = {0};
    struct map sections = {0};
    VECTOR_EACH (row, rows) {
        const struct profile_frame *frame = groups_frame(groups, row->code);
        struct map_key key = MAP_KEY(frame->function_id, frame->file_id);
        if (!map_get(&sections, key)) map_put(&sections, key, sections.count + 1);
        VECTOR_PUSH(&lines, {map_get(&sections, key), frame, row});
    }
    VECTOR_SORT(&lines, compare_lines);
    for (size_t first = 0, end = 0; first < lines.count; first = end) {
        while (end < lines.count && lines.items[end].section == lines.items[first].section) end++;
        add_section(printing, &lines.items[first], &lines.items[end]);
    }
    map_free(&sections);
    VECTOR_FREE(&lines);
}

static bool check_lines(const struct request *request) {
    const struct profile_function *function = NULL;
    PROFILE_EACH (frame, &request->report->profile, frames) {
        if (!request->is_chosen[frame->function_id]) continue;
        if (frame->file_id) return true;
        function = PROFILE_ROW(&request->report->profile, functions, frame->function_id);
    }
    const char *name = function ? function->name : "that function";
    if (function && function->kind == FUNCTION_LABEL)
        return error_set(request->error, "%.300s is no function of the program's, so it has no source", name);
    return error_set(request->error,
                     "the profile has no source lines for %.300s: compile it with -g, add them with "
                     "`tickprof symbolize`, or see `tickprof report asm`",
                     name);
}

bool source_print(const struct request *request) {
    if (!check_lines(request)) return false;
    struct groups groups = groups_build(request->report, KEY_LINE);
    flat_list rows = annotation_find_rows(request, &groups);
    struct printing printing = {.request = request,
                                .table = table_for(request->report),
                                .hottest = rows.count ? rows.items[0].total.value : 0};
    annotation_add_columns(&printing.table);
    TABLE_ADD_COLUMNS(&printing.table, COLUMN(NULL, "function", NAME), COLUMN(NULL, "file", TEXT),
                      COLUMN(NULL, "file_state", TEXT), COLUMN("Line", "line", INTEGER),
                      COLUMN("Source", "source", TEXT));
    add_sections(&printing, &groups, &rows);
    map_free(&printing.warned_files);
    VECTOR_FREE(&rows);
    groups_free(&groups);
    return annotation_finish(request, &printing.table);
}
