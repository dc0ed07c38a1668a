// Format 1 had no metrics: CPU time lay in the table `samples`, and waits in `waits`.
#include "store/read/older_formats.h"

#include "base/memory.h"

struct old_wait {
    int64_t start_ns;
    struct sample_row sample;
    struct wait_row wait;
};

#define ROW struct sample_row
static const struct sql_column sample_columns[] = {
    {COLUMN_OF(time_ns), COLUMN_INSTANT},
    {COLUMN_OF(thread_id), COLUMN_REFERS(THREADS)},
    {COLUMN_OF(stack_id), COLUMN_REFERS(STACKS)},
    {"weight_ns", COLUMN_AT(value), COLUMN_AMOUNT},
    {COLUMN_OF(kind), COLUMN_RANGE(SAMPLE_PERIODIC, SAMPLE_CLOCK)},
    {COLUMN_OF(scope_id), COLUMN_REFERS(SCOPES), .null = NULL_AS_ZERO},
};
#undef ROW
#define ROW struct old_wait
static const struct sql_column wait_columns[] = {
    {COLUMN_OF(start_ns), COLUMN_AMOUNT},
    {"end_ns", COLUMN_AT(sample.time_ns), COLUMN_AMOUNT},
    {"thread_id", COLUMN_AT(sample.thread_id), COLUMN_REFERS(THREADS)},
    {"stack_id", COLUMN_AT(sample.stack_id), COLUMN_REFERS(STACKS)},
    {"scope_id", COLUMN_AT(sample.scope_id), COLUMN_REFERS(SCOPES), .null = NULL_AS_ZERO},
    {"kind", COLUMN_AT(wait.kind), COLUMN_RANGE(0, WAIT_HOLD)},
    {"lock_id", COLUMN_AT(wait.lock_id), COLUMN_REFERS(LOCKS), .null = NULL_AS_ZERO},
    {"count", COLUMN_AT(wait.count), COLUMN_AMOUNT},
    {"weight_ns", COLUMN_AT(sample.value), COLUMN_AMOUNT},
    {"elapsed_ns", COLUMN_AT(wait.elapsed_ns), COLUMN_AMOUNT},
    {"longest_ns", COLUMN_AT(wait.longest_ns), COLUMN_AMOUNT},
};

static const struct sql_table samples = {"samples", TABLE_COLUMNS(sample_columns)};
static const struct sql_table waits = {"waits", TABLE_COLUMNS(wait_columns)};

static void add_metric(struct loader *loader, struct cursor *runs, const char *name, const char *title) {
    struct metric_row row = {.run_id = (uint32_t)runs->row_number,
                             .metric = {name, title, METRIC_NANOSECONDS, METRIC_SUM}};
    loader_add_row(loader, runs, TABLE_METRICS, &row);
}

// A run had a single analysis, from which its metrics follow.
static void derive_metrics(struct loader *loader) {
    PROFILE_EACH (run, loader->profile, runs) {
        struct cursor at_run = {&loader->reading, &format_tables[TABLE_RUNS], .row_number = run->id};
        if (run->analyses && run->analyses != ANALYSIS_THREADING && run->analyses != ANALYSIS_SNAPSHOT)
            cursor_reject(&at_run, "analysis", "has an unknown value");
        add_metric(loader, &at_run, METRIC_NAME_CPU, "CPU");
        if (run->analyses == ANALYSIS_THREADING) add_metric(loader, &at_run, METRIC_NAME_WAIT, "Wait");
    }
}

// A table that holds the samples of one metric.
struct metric_scan {
    struct loader *loader;
    uint32_t *metric_ids; // By the thread's id; zero where its run lacks the metric.
};

static void take_cpu_sample(void *context, struct cursor *cursor, void *row) {
    const struct metric_scan *scan = context;
    struct sample_row *sample = row;
    sample->metric_id = scan->metric_ids[sample->thread_id];
    loader_visit(scan->loader, cursor, "weight_ns", sample);
}

static bool check_wait(struct cursor *cursor, const struct old_wait *old) {
    if (old->sample.value > old->wait.elapsed_ns)
        return cursor_reject(cursor, "weight_ns", "is out of range");
    return old->sample.time_ns >= old->start_ns || cursor_reject(cursor, "end_ns", "is before the start");
}

static void take_wait(void *context, struct cursor *cursor, void *row) {
    const struct metric_scan *scan = context;
    struct old_wait *old = row;
    if (!check_wait(cursor, old)) return;
    struct sample_row *sample = &old->sample;
    bool is_on_label = old->wait.kind == WAIT_READY || old->wait.kind == WAIT_UNOBSERVED;
    sample->kind = is_on_label ? SAMPLE_CLOCK : SAMPLE_MEASURED;
    sample->duration_ns = sample->time_ns - old->start_ns;
    sample->wait = &old->wait;
    sample->metric_id = scan->metric_ids[sample->thread_id];
    // No command showed the waits of a run of another analysis.
    if (sample->metric_id) loader_visit(scan->loader, cursor, "elapsed_ns", sample);
}

static void scan_metric(struct loader *loader, const char *name, const struct sql_table *table, void *row,
                        row_taker *take) {
    struct metric_scan scan = {loader, memory_zeroed(loader->thread_runs.count + 1, sizeof(uint32_t))};
    for (size_t index = 0; index < loader->thread_runs.count; index++)
        scan.metric_ids[index + 1] = loader_find_metric(loader, loader->thread_runs.items[index], name);
    cursor_scan(&loader->reading, table, row, take, &scan);
    free(scan.metric_ids);
}

static void read_samples(struct loader *loader) {
    scan_metric(loader, METRIC_NAME_CPU, &samples, &(struct sample_row){0}, take_cpu_sample);
    scan_metric(loader, METRIC_NAME_WAIT, &waits, &(struct old_wait){0}, take_wait);
}

static void read_nothing(struct loader *loader) { (void)loader; }

static const struct added_column added_columns[] = {
    {"runs", "architecture", "'x86_64'"}, {"runs", "source", "NULL"},       {"programs", "title", "NULL"},
    {"threads", "in_step_ns", "NULL"},    {"functions", "aliases", "NULL"},
};

const struct format_step format_1_step = {
    .added_columns = added_columns,
    .added_column_count = COUNT_OF(added_columns),
    .stand_ins = {[TABLE_METRICS] = derive_metrics,
                  [TABLE_FORMER_NAMES] = read_nothing,
                  [TABLE_DATA_OBJECTS] = read_nothing,
                  [TABLE_ACCESSES] = read_nothing,
                  [TABLE_SAMPLES] = read_samples},
};
