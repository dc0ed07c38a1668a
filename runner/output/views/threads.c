// Threads by their samples, each with the function that has most of them.
#include "output/views/views.h"

#include "output/key_columns.h"
#include "output/unreliable.h"
#include "query/in_step.h"
#include "query/waits.h"

struct row {
    uint32_t thread_id, hottest_function;
    struct amount amount;
    int64_t hottest_value;
};

static int compare_busiest_first(const void *left_item, const void *right_item) {
    const struct row *left = left_item, *right = right_item;
    return left->amount.value != right->amount.value ? COMPARE(right->amount.value, left->amount.value)
                                                     : COMPARE(left->thread_id, right->thread_id);
}

// One for each thread. Only leaves matter, so no tree is needed.
static struct row *sum_threads(const struct report *report) {
    struct row *rows = memory_zeroed(report->profile.threads.count, sizeof *rows);

    // By bucket: the sum of its function in its thread. Each such bucket hands it on to the next, so the last
    // has it.
    int64_t *sums = memory_zeroed(report->buckets.count, sizeof *sums);
    struct map last_buckets = {0}; // To their index plus one.
    for (size_t index = 0; index < report->buckets.count; index++) {
        const struct bucket *bucket = &report->buckets.items[index];
        if (!bucket->amount.value) continue;
        amount_add(&rows[bucket->thread_id - 1].amount, bucket->amount);
        struct map_key key = MAP_KEY(bucket->thread_id, report_leaf(report, bucket->stack_id)->function_id);
        size_t last = map_get(&last_buckets, key);
        sums[index] = bucket->amount.value + (last ? sums[last - 1] : 0);
        if (last) sums[last - 1] = 0;
        map_put(&last_buckets, key, index + 1);
    }
    for (size_t index = 0; index < report->buckets.count; index++) {
        const struct bucket *bucket = &report->buckets.items[index];
        struct row *row = &rows[bucket->thread_id - 1];
        if (labs(sums[index]) <= labs(row->hottest_value)) continue;
        row->hottest_value = sums[index];
        row->hottest_function = report_leaf(report, bucket->stack_id)->function_id;
    }
    PROFILE_EACH (thread, &report->profile, threads)
        if (rows[thread->id - 1].amount.value || (thread->has_states && !report->is_narrowed))
            rows[thread->id - 1].thread_id = thread->id;
    map_free(&last_buckets);
    free(sums);
    qsort(rows, report->profile.threads.count, sizeof *rows, compare_busiest_first);
    return rows;
}

// Of its whole life, whatever is selected.
static void add_states(struct table *table, const struct thread_row *thread) {
    TABLE_ADD_CELLS(table, cell_if_known(thread->running_ns), cell_if_known(thread->waiting_ns),
                    cell_if_known(thread->ready_ns), cell_if_known(thread->unobserved_ns));
}

static struct cell hottest_cell(struct table *table, const struct report *report, const struct row *row) {
    if (!row->hottest_function) return BLANK_CELL;
    struct cell cell = TEXT_CELL(table_keep(table, report_function_label(report, row->hottest_function)));
    cell.is_unreliable = in_step_is_notable(row->amount);
    if (cell.is_unreliable) cell.mark = " " TABLE_UNRELIABLE_MARK;
    return cell;
}

bool threads_print(const struct request *request) {
    const struct report *report = request->report;
    unsigned keys = KEY_THREAD | (report_has_ranks(report) ? KEY_RANK : 0);
    bool has_states = waits_are_known(report);
    struct table table = table_for(request->report);
    table.has_only_totals = unreliable_spares(request, keys);
    table_add_amount_columns(&table, report->metric.title, report->metric.field, false);
    TABLE_ADD_COLUMNS(&table, OPTIONAL_COLUMN(has_states ? NULL : "", NULL, BAR),
                      OPTIONAL_COLUMN(has_states ? NULL : "Start", "start_seconds", DURATION),
                      OPTIONAL_COLUMN("Duration", "duration_seconds", DURATION));
    if (has_states)
        TABLE_ADD_COLUMNS(&table, OPTIONAL_COLUMN("Running", "running_seconds", DURATION),
                          OPTIONAL_COLUMN("Waiting", "waiting_seconds", DURATION),
                          OPTIONAL_COLUMN("Ready", "ready_seconds", DURATION),
                          OPTIONAL_COLUMN("Unobserved", "unobserved_seconds", DURATION));
    key_columns_add(&table, keys);
    TABLE_ADD_COLUMNS(&table, OPTIONAL_COLUMN("Command", "command", TEXT),
                      COLUMN("Hottest function", "hottest_function", NAME));
    struct row *rows = sum_threads(report);
    for (const struct row *row = rows; row < rows + report->profile.threads.count; row++) {
        if (!row->thread_id) continue;
        const struct thread_row *thread = PROFILE_ROW(&report->profile, threads, row->thread_id);
        int64_t end_ns = thread->end_ns != ROW_UNKNOWN
                             ? thread->end_ns
                             : report_end_of(report, report_process_of(report, thread->id));
        table_add_amount(&table, row->amount, report->total.value);
        TABLE_ADD_CELLS(&table, SHARE_CELL(row->amount.value, report->total.value),
                        NUMBER_CELL(thread->start_ns),
                        end_ns >= thread->start_ns ? NUMBER_CELL(end_ns - thread->start_ns) : BLANK_CELL);
        if (has_states) add_states(&table, thread);
        key_columns_add_cells(&table, report, keys, (struct subject){.thread_id = thread->id}, "");
        TABLE_ADD_CELLS(&table, TEXT_CELL(report_program_name(report_program_of(report, thread->id))),
                        hottest_cell(&table, report, row));
    }
    if (table.has_only_totals) unreliable_add_to_table(&table, report); // For the hottest functions.
    free(rows);
    return request_finish_table(request, &table);
}
