#include "output/views/mode_use.h"

#include "base/text.h"

enum { NOTEWORTHY_PART = 20 };

static bool has_modes(const struct report *report) {
    return metric_sums(&report->metric, METRIC_NAME_CPU) && modes_are_known(report);
}

static int64_t sum_of(const struct mode_times *times) {
    return times->of[MODE_USER] + mode_times_kernel(times);
}

static bool is_much_estimated(const struct mode_times *times) {
    return times->estimated > sum_of(times) / NOTEWORTHY_PART;
}

void mode_use_print(const struct report *report, const struct page *page) {
    if (!has_modes(report) || report->metric.modes) return;
    struct mode_times times = modes_total(report);
    int64_t all = sum_of(&times), kernel = mode_times_kernel(&times);
    if (!all) return;
    page_print_line(page, "Kernel:     %s%s (%s system calls, %s page faults, %s other)",
                    is_much_estimated(&times) ? "about " : "", text_percent(kernel, all).text,
                    text_percent(times.of[MODE_SYSTEM_CALL], all).text,
                    text_percent(times.of[MODE_FAULT], all).text,
                    text_percent(times.of[MODE_KERNEL], all).text);
}

void mode_use_add_facts(struct table *table, const struct report *report) {
    if (!has_modes(report)) return;
    struct mode_times times = modes_total(report);
    table_add_fact(table, "selected_user_seconds", COLUMN_DURATION, NUMBER_CELL(times.of[MODE_USER]));
    table_add_fact(table, "selected_kernel_seconds", COLUMN_DURATION, NUMBER_CELL(mode_times_kernel(&times)));
    table_add_fact(table, "selected_syscall_seconds", COLUMN_DURATION,
                   NUMBER_CELL(times.of[MODE_SYSTEM_CALL]));
    table_add_fact(table, "selected_fault_seconds", COLUMN_DURATION, NUMBER_CELL(times.of[MODE_FAULT]));
    table_add_fact(table, "estimated_mode_seconds", COLUMN_DURATION, NUMBER_CELL(times.estimated));
}

// A metric of one mode leaves nothing to divide.
enum mode_columns mode_use_choose_columns(const struct report *report) {
    if (!has_modes(report)) return MODE_COLUMNS_NONE;
    return !report->metric.modes                     ? MODE_COLUMNS_KERNEL
           : report->metric.modes == MODES_OF_KERNEL ? MODE_COLUMNS_CAUSES
                                                     : MODE_COLUMNS_NONE;
}

void mode_use_add_columns(struct table *table, enum mode_columns columns) {
    if (columns == MODE_COLUMNS_KERNEL) TABLE_ADD_COLUMNS(table, OPTIONAL_COLUMN("Kernel", NULL, DURATION));
    if (columns == MODE_COLUMNS_CAUSES)
        TABLE_ADD_COLUMNS(table, OPTIONAL_COLUMN("Syscall", NULL, DURATION),
                          OPTIONAL_COLUMN("Fault", NULL, DURATION));
}

void mode_use_add_cells(struct table *table, enum mode_columns columns, const struct mode_times *times) {
    if (columns == MODE_COLUMNS_KERNEL) TABLE_ADD_CELLS(table, NUMBER_CELL(mode_times_kernel(times)));
    if (columns == MODE_COLUMNS_CAUSES)
        TABLE_ADD_CELLS(table, NUMBER_CELL(times->of[MODE_SYSTEM_CALL]), NUMBER_CELL(times->of[MODE_FAULT]));
}

void mode_use_add_fields(struct table *table, enum mode_columns columns) {
    if (columns)
        TABLE_ADD_COLUMNS(table, COLUMN(NULL, "kernel_seconds", DURATION),
                          COLUMN(NULL, "syscall_seconds", DURATION), COLUMN(NULL, "fault_seconds", DURATION));
}

void mode_use_add_values(struct table *table, enum mode_columns columns, const struct mode_times *times) {
    if (columns)
        TABLE_ADD_CELLS(table, NUMBER_CELL(mode_times_kernel(times)),
                        NUMBER_CELL(times->of[MODE_SYSTEM_CALL]), NUMBER_CELL(times->of[MODE_FAULT]));
}

void mode_use_add_note(struct table *table, const struct report *report) {
    if (!has_modes(report)) return;
    struct mode_times times = modes_total(report);
    if (is_much_estimated(&times))
        table_add_note(table,
                       memory_format("For %s of this time, user or kernel is an estimate: no tick told.",
                                     text_percent(times.estimated, sum_of(&times)).text));
}
