#include "output/diff/changes.h"

#include "base/text.h"
#include "output/table.h"
#include "query/waits.h"

#define USUAL_ROWS_OF_NOISE 20

static struct cell coloured(struct cell cell, const struct change *change) {
    cell.colour = change->verdict == VERDICT_SLOWER ? CELL_RED : change->verdict ? CELL_GREEN : CELL_PLAIN;
    return cell;
}

static void add_columns(struct table *table, enum key key) {
    TABLE_ADD_COLUMNS(table, OPTIONAL_COLUMN("Before", "before_seconds", DURATION),
                      OPTIONAL_COLUMN("After", "after_seconds", DURATION),
                      COLUMN("Change", "change_seconds", DURATION_CHANGE),
                      COLUMN("%", "change_percent", SHARE_CHANGE),
                      OPTIONAL_COLUMN("Noise", "noise_seconds", DURATION), COLUMN("Verdict", "verdict", TEXT),
                      COLUMN(NULL, "significant", FLAG), COLUMN(NULL, "total_before_seconds", DURATION),
                      COLUMN(NULL, "total_after_seconds", DURATION));
    const char *title = key == KEY_FUNCTION ? "Function"
                        : key == KEY_FILE   ? "File"
                        : key == KEY_MODULE ? "Module"
                                            : "Command";
    if (key == KEY_FUNCTION) TABLE_ADD_COLUMNS(table, OPTIONAL_COLUMN("Module", "module", TEXT));
    TABLE_ADD_COLUMNS(table, COLUMN(title, key_name(key), NAME));
}

static void add_row(struct table *table, const struct matching *matching, const struct change *change) {
    int64_t before_ns = change->self[BEFORE].ns;
    TABLE_ADD_CELLS(table, NUMBER_CELL(before_ns), NUMBER_CELL(change->self[AFTER].ns),
                    coloured(NUMBER_CELL(change_ns(change)), change),
                    before_ns ? coloured(SHARE_CELL(change_ns(change), before_ns), change) : BLANK_CELL,
                    NUMBER_CELL(change->noise_ns), coloured(TEXT_CELL(change_verdict(change)), change),
                    NUMBER_CELL(change->verdict != VERDICT_NONE), NUMBER_CELL(change->total_ns[BEFORE]),
                    NUMBER_CELL(change->total_ns[AFTER]));
    if (matching->key == KEY_FUNCTION)
        TABLE_ADD_CELLS(table,
                        TEXT_CELL(report_module_name(
                            matching->report, groups_frame(&matching->groups, change->group)->function_id)));
    TABLE_ADD_CELLS(table, TEXT_CELL(table_keep(table, matching_label(matching, change->group))));
}

static size_t count_verdicts(const struct comparison *comparison) {
    size_t count = 0;
    VECTOR_EACH (change, &comparison->changes) count += change->verdict != VERDICT_NONE;
    return count;
}

void changes_print_head(const struct comparison *comparison, const struct page *page) {
    const struct report *report = comparison->matching.report;
    const struct run_row *runs = report->profile.runs.items;
    page_print_short_line(page, "Before:     %s (%s)", report->options.paths[BEFORE], runs[0].command);
    page_print_short_line(page, "After:      %s (%s)", report->options.paths[AFTER],
                          runs[report->runs_of_first_path].command);
    char *whole = change_describe(&comparison->whole);
    page_print_line(page, "%s time: %s %s", waits_metric_title(report),
                    report->options.metric == METRIC_CPU ? " " : "", whole);
    free(whole);
    int64_t count = (int64_t)count_verdicts(comparison);
    page_print_line(page, "Changes:    %s beyond noise", count ? text_count(count).text : "none");
}

void changes_print(const struct comparison *comparison, const struct page *page) {
    struct table table = {0};
    add_columns(&table, comparison->matching.key);
    VECTOR_EACH (change, &comparison->changes)
        if (page->format != PAGE_TEXT || change->self[BEFORE].ns || change->self[AFTER].ns)
            add_row(&table, &comparison->matching, change);
    table_add_fact(&table, "before_seconds", COLUMN_DURATION, NUMBER_CELL(comparison->whole.self[BEFORE].ns));
    table_add_fact(&table, "after_seconds", COLUMN_DURATION, NUMBER_CELL(comparison->whole.self[AFTER].ns));
    table_add_fact(&table, "noise_seconds", COLUMN_DURATION, NUMBER_CELL(comparison->whole.noise_ns));
    table_add_fact(&table, "verdict", COLUMN_TEXT, TEXT_CELL(change_verdict(&comparison->whole)));
    struct page limited = *page;
    if (page->format == PAGE_TEXT) {
        changes_print_head(comparison, page);
        page_print_blank_line(page);
        if (!page->row_limit) limited.row_limit = count_verdicts(comparison) + USUAL_ROWS_OF_NOISE;
    }
    table_print(&table, &limited);
    table_free(&table);
}
