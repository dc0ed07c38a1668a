#include "output/diff/changes.h"

#include "base/text.h"
#include "output/heap_notes.h"
#include "output/table.h"
#include "output/units.h"
#include "output/unreliable.h"

#define USUAL_ROWS_OF_NOISE 20

static struct cell coloured(struct cell cell, const struct change *change) {
    cell.colour = change->verdict == VERDICT_MORE ? CELL_RED : change->verdict ? CELL_GREEN : CELL_PLAIN;
    return cell;
}

static void add_columns(struct table *table, enum key key) {
    TABLE_ADD_COLUMNS(table, OPTIONAL_COLUMN("Before", "before", VALUE),
                      OPTIONAL_COLUMN("After", "after", VALUE), COLUMN("Change", "change", VALUE_CHANGE),
                      COLUMN("%", "change_percent", SHARE_CHANGE), OPTIONAL_COLUMN("Noise", "noise", VALUE),
                      COLUMN("Verdict", "verdict", TEXT), COLUMN(NULL, "significant", FLAG),
                      COLUMN(NULL, "total_before", VALUE), COLUMN(NULL, "total_after", VALUE));
    const char *title = key == KEY_FUNCTION ? "Function"
                        : key == KEY_FILE   ? "File"
                        : key == KEY_MODULE ? "Module"
                                            : "Command";
    if (key == KEY_FUNCTION) TABLE_ADD_COLUMNS(table, OPTIONAL_COLUMN("Module", "module", TEXT));
    TABLE_ADD_COLUMNS(table, COLUMN(title, key_name(key), NAME));
}

static struct cell verdict_cell(const struct comparison *comparison, const struct change *change,
                                const struct page *page) {
    struct cell cell = coloured(TEXT_CELL(change_verdict(comparison, change)), change);
    cell.is_unreliable = change->doubt == DOUBT_IN_STEP;
    if (cell.is_unreliable && page->format == PAGE_TEXT) cell.text = TABLE_UNRELIABLE_MARK;
    return cell;
}

static void add_row(struct table *table, const struct comparison *comparison, const struct change *change,
                    const struct page *page) {
    const struct matching *matching = &comparison->matching;
    int64_t before = change->self[BEFORE].value;
    TABLE_ADD_CELLS(table, NUMBER_CELL(before), NUMBER_CELL(change->self[AFTER].value),
                    coloured(NUMBER_CELL(change_growth(change)), change),
                    before ? coloured(SHARE_CELL(change_growth(change), labs(before)), change) : BLANK_CELL,
                    NUMBER_CELL(change->noise), verdict_cell(comparison, change, page),
                    NUMBER_CELL(change->verdict != VERDICT_NONE), NUMBER_CELL(change->total[BEFORE]),
                    NUMBER_CELL(change->total[AFTER]));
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

static int64_t count_doubts(const struct comparison *comparison, enum doubt doubt) {
    int64_t count = 0;
    VECTOR_EACH (change, &comparison->changes) count += change->doubt == doubt;
    return count;
}

// Why some rows have no verdict; or NULL. The caller frees it.
static char *explain_doubts(const struct comparison *comparison, enum doubt doubt) {
    int64_t count = count_doubts(comparison, doubt);
    if (!count) return NULL;
    return memory_format(
        "No verdict on %s row%s: %s", text_count(count).text, text_plural(count),
        doubt == DOUBT_IN_STEP
            ? "samples in step with the kernel's tick make the shares unreliable."
            : "what is selected holds only estimates, from before a move to the fine clock.");
}

char *changes_warning(const struct comparison *comparison) {
    if (!count_doubts(comparison, DOUBT_IN_STEP)) return NULL;
    const struct amount *wholes = comparison->whole.self;
    const char *sides = !wholes[BEFORE].in_step == !wholes[AFTER].in_step ? ""
                        : wholes[BEFORE].in_step                          ? " in the first profile"
                                                                          : " in the second profile";
    return memory_format("Shares are unreliable%s. %s", sides, unreliable_cause(comparison->matching.report));
}

void changes_print_head(const struct comparison *comparison, const struct page *page) {
    const struct report *report = comparison->matching.report;
    const struct run_row *runs = report->profile.runs.items;
    page_print_short_line(page, "Before:     %s (%s)", report->options.paths[BEFORE], runs[0].command);
    page_print_short_line(page, "After:      %s (%s)", report->options.paths[AFTER],
                          runs[report->runs_of_first_path].command);
    char *whole = change_describe(comparison, &comparison->whole);
    char *term = memory_format("%s%s:", report->metric.title, unit_of(report->metric.unit)->noun);
    page_print_line(page, "%-11s %s", term, whole);
    free(term);
    free(whole);
    int64_t count = (int64_t)count_verdicts(comparison);
    page_print_line(page, "Changes:    %s beyond noise", count ? text_count(count).text : "none");
    for (enum doubt doubt = DOUBT_IN_STEP; doubt < DOUBT_COUNT; doubt++) {
        char *reason = explain_doubts(comparison, doubt);
        if (reason) page_print_line(page, "            %s", reason);
        free(reason);
    }
}

void changes_print(const struct comparison *comparison, const struct page *page) {
    struct table table = table_for(comparison->matching.report);
    add_columns(&table, comparison->matching.key);
    VECTOR_EACH (change, &comparison->changes)
        if (page->format != PAGE_TEXT || change->self[BEFORE].value || change->self[AFTER].value)
            add_row(&table, comparison, change, page);
    table_add_fact(&table, "before", COLUMN_VALUE, NUMBER_CELL(comparison->whole.self[BEFORE].value));
    table_add_fact(&table, "after", COLUMN_VALUE, NUMBER_CELL(comparison->whole.self[AFTER].value));
    table_add_fact(&table, "noise", COLUMN_VALUE, NUMBER_CELL(comparison->whole.noise));
    table_add_fact(&table, "verdict", COLUMN_TEXT, TEXT_CELL(change_verdict(comparison, &comparison->whole)));
    for (enum doubt doubt = DOUBT_IN_STEP; page->format != PAGE_TEXT && doubt < DOUBT_COUNT; doubt++) {
        char *reason = explain_doubts(comparison, doubt);
        if (reason) table_add_note(&table, reason);
    }
    char *warning = changes_warning(comparison);
    if (warning) table_add_note(&table, warning);
    if (comparison->matching.report->metric.is_of_heap)
        heap_notes_add_unseen(&table, &comparison->matching.report->profile);
    table.flags_unreliable_rows = warning;
    struct page limited = *page;
    if (page->format == PAGE_TEXT) {
        changes_print_head(comparison, page);
        page_print_blank_line(page);
        if (!page->row_limit) limited.row_limit = count_verdicts(comparison) + USUAL_ROWS_OF_NOISE;
    }
    table_print(&table, &limited);
    table_free(&table);
}
