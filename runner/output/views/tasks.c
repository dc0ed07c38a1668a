// Tasks by the samples in them. Counts and elapsed times are the exact totals or, with a period or a filter
// of threads, sums of the instances that were kept. Percentiles are always of those.
#include "output/views/views.h"

#include "base/text.h"
#include "store/format.h"

#include <sys/param.h>

struct instance {
    int64_t duration_ns, weight;
};

struct row {
    struct task_row task; // The sum of those with its kind, domain and name.
    struct amount amount;
    VECTOR(struct instance) instances;
    int64_t weight;
    size_t last_bucket; // Plus one.
    bool is_thinned;
};

struct task_list {
    const struct request *request;
    struct row *rows;
    size_t row_count;
    uint32_t *rows_of_tasks; // By id.
    bool uses_instances;
};

static void add_totals(struct task_row *sum, const struct task_row *more) {
    if (!more->count) return;
    sum->min_ns = sum->count ? MIN(sum->min_ns, more->min_ns) : more->min_ns;
    sum->max_ns = MAX(sum->max_ns, more->max_ns);
    sum->count = MIN(sum->count + more->count, PROFILE_MAX_NS);
    sum->elapsed_ns = MIN(sum->elapsed_ns + more->elapsed_ns, PROFILE_MAX_NS);
    sum->value = more->value;
}

static void gather_tasks(struct task_list *task_list) {
    struct map numbers = {0};
    PROFILE_EACH (task, &task_list->request->report->profile, tasks) {
        struct map_key key = map_key_of_string(map_key_of_string(task->kind, task->domain).first, task->name);
        if (!map_get(&numbers, key)) {
            task_list->rows[task_list->row_count++].task = (struct task_row){
                .id = task->id, .kind = task->kind, .domain = task->domain, .name = task->name};
            map_put(&numbers, key, task_list->row_count);
        }
        task_list->rows_of_tasks[task->id] = (uint32_t)map_get(&numbers, key) - 1;
        if (!task_list->uses_instances)
            add_totals(&task_list->rows[task_list->rows_of_tasks[task->id]].task, task);
    }
    map_free(&numbers);
}

static void gather_instances(struct task_list *task_list) {
    const struct request *request = task_list->request;
    PROFILE_EACH (span, &request->report->profile, spans) {
        if (task_list->uses_instances && !filter_admits_span(request->report, &request->filters, span))
            continue;
        struct row *row = &task_list->rows[task_list->rows_of_tasks[span->task_id]];
        VECTOR_PUSH(&row->instances, {span->duration_ns, span->weight});
        row->weight += span->weight;
        row->is_thinned |= span->weight > 1;
        int64_t elapsed_ns = MIN(span->duration_ns, PROFILE_MAX_NS / span->weight) * span->weight;
        if (task_list->uses_instances)
            add_totals(&row->task, &(struct task_row){.count = span->weight,
                                                      .elapsed_ns = elapsed_ns,
                                                      .min_ns = span->duration_ns,
                                                      .max_ns = span->duration_ns,
                                                      .value = span->value});
    }
}

static void gather_samples(struct task_list *task_list) {
    enum { MAX_DEPTH = 64 };
    const struct report *report = task_list->request->report;
    for (size_t index = 0; index < report->buckets.count; index++) {
        uint32_t id = report->buckets.items[index].scope_id;
        for (int depth = 0; id && depth < MAX_DEPTH;
             depth++, id = PROFILE_ROW(&report->profile, scopes, id)->parent_id) {
            struct row *row =
                &task_list
                     ->rows[task_list->rows_of_tasks[PROFILE_ROW(&report->profile, scopes, id)->task_id]];
            if (row->last_bucket != index + 1) amount_add(&row->amount, report->buckets.items[index].amount);
            row->last_bucket = index + 1;
        }
    }
}

static int compare_shortest_first(const void *left, const void *right) {
    return COMPARE(((const struct instance *)left)->duration_ns,
                   ((const struct instance *)right)->duration_ns);
}

static int compare_heaviest_first(const void *left_item, const void *right_item) {
    const struct row *left = left_item, *right = right_item;
    if (left->amount.value != right->amount.value) return COMPARE(right->amount.value, left->amount.value);
    return left->task.elapsed_ns != right->task.elapsed_ns
               ? COMPARE(right->task.elapsed_ns, left->task.elapsed_ns)
               : COMPARE(left->task.id, right->task.id);
}

static struct cell percentile(const struct row *row, double share) {
    int64_t passed = 0;
    VECTOR_EACH (instance, &row->instances)
        if ((double)(passed += instance->weight) >= share * (double)row->weight)
            return NUMBER_CELL(instance->duration_ns);
    return BLANK_CELL;
}

static void add_row(struct table *table, const struct report *report, struct row *row) {
    const struct task_row *task = &row->task;
    bool lasts = task->kind != TASK_MARK && task->kind != TASK_COUNTER;
    if (lasts && task->kind != TASK_PAUSE)
        table_add_amount(table, row->amount, report->total.value);
    else
        TABLE_ADD_CELLS(table, BLANK_CELL, BLANK_CELL, BLANK_CELL);
    TABLE_ADD_CELLS(table, NUMBER_CELL(task->count));
    VECTOR_SORT(&row->instances, compare_shortest_first);
    const struct cell times[] = {
        NUMBER_CELL(task->elapsed_ns), NUMBER_CELL(task->elapsed_ns / MAX(task->count, 1)),
        NUMBER_CELL(task->min_ns),     percentile(row, 0.5),
        percentile(row, 0.9),          percentile(row, 0.99),
        NUMBER_CELL(task->max_ns)};
    for (size_t index = 0; index < COUNT_OF(times); index++)
        TABLE_ADD_CELLS(table, lasts && task->count ? times[index] : BLANK_CELL);
    const char *value = task->kind == TASK_COUNTER
                            ? table_keep(table, memory_copy_string(text_real(task->value).text))
                            : NULL;
    const char *label =
        table_keep(table, memory_format("%s%s%s%s%s%s", task->name, *task->domain ? " (" : "", task->domain,
                                        *task->domain ? ")" : "", value ? " = " : "", value ? value : ""));
    TABLE_ADD_CELLS(table, NUMBER_CELL((int64_t)row->instances.count), value ? TEXT_CELL(value) : BLANK_CELL,
                    TEXT_CELL(format_task_kinds[task->kind]), TEXT_CELL(task->domain), TEXT_CELL(task->name),
                    TEXT_CELL(label));
}

bool tasks_print(const struct request *request) {
    const struct report *report = request->report;
    size_t count = report->profile.tasks.count;
    struct task_list task_list = {request, memory_zeroed(count, sizeof *task_list.rows), 0,
                                  memory_zeroed(count + 1, sizeof(uint32_t)), report->options.has_period};
    VECTOR_EACH (filter, &request->filters)
        task_list.uses_instances |= (filter->key & KEYS_OF_CONTEXT & ~(unsigned)KEY_TASK) != 0;
    gather_tasks(&task_list);
    gather_instances(&task_list);
    gather_samples(&task_list);
    qsort(task_list.rows, task_list.row_count, sizeof *task_list.rows, compare_heaviest_first);

    struct table table = table_for(request->report);
    table_add_amount_columns(&table, report->metric.title, report->metric.field, false);
    TABLE_ADD_COLUMNS(
        &table, COLUMN("Count", "count", INTEGER), COLUMN("Elapsed", "elapsed_seconds", FINE_DURATION),
        COLUMN(NULL, "mean_seconds", FINE_DURATION), COLUMN(NULL, "min_seconds", FINE_DURATION),
        OPTIONAL_COLUMN("Median", "p50_seconds", FINE_DURATION),
        OPTIONAL_COLUMN("90%", "p90_seconds", FINE_DURATION),
        OPTIONAL_COLUMN("99%", "p99_seconds", FINE_DURATION),
        OPTIONAL_COLUMN("Max", "max_seconds", FINE_DURATION), COLUMN(NULL, "instances_kept", INTEGER),
        COLUMN(NULL, "value", REAL), COLUMN("Kind", "kind", TEXT), COLUMN(NULL, "domain", TEXT),
        COLUMN(NULL, "name", TEXT), COLUMN("Name", NULL, TEXT));
    bool is_thinned = false;
    for (struct row *row = task_list.rows; row < task_list.rows + task_list.row_count; row++) {
        if ((row->task.count || row->amount.value) &&
            filter_admits(report, &request->filters, KEY_TASK, (struct subject){.task_id = row->task.id})) {
            add_row(&table, report, row);
            is_thinned |= row->is_thinned || (int64_t)row->instances.count < row->task.count;
        }
        VECTOR_FREE(&row->instances);
    }
    if (is_thinned)
        table_add_note(&table,
                       memory_format("Of frequent tasks only a random part was kept. %s rest on that part.",
                                     task_list.uses_instances ? "Counts, elapsed times and percentiles"
                                                              : "Counts and totals are exact; percentiles"));
    if (!count)
        table_add_note(&table, memory_copy_string(
                                   "The program announced no tasks: see tickprof.h, or Intel's ITT API."));
    free(task_list.rows);
    free(task_list.rows_of_tasks);
    return request_finish_table(request, &table);
}
