// How long so many threads ran at once, and what ran while there was only one.
#include "output/views/views.h"

#include "base/text.h"
#include "query/in_step.h"
#include "query/occupancy.h"

#include <math.h>
#include <sys/param.h>

enum { SERIAL_FUNCTIONS_SHOWN = 10, MAX_EMPTY_LEVELS = 64 };

struct serial_function {
    uint32_t id;
    int64_t ns, in_step_ns;
};

struct histogram {
    VECTOR(int64_t) levels_ns;         // By the number of threads.
    struct serial_function *functions; // By id, until they are sorted.
    int64_t elapsed_ns;
    double busy_ns;
    double cores; // The most that any run had; zero where unknown.
};

static void add_ns(int64_t *sum_ns, int64_t ns) { *sum_ns = MIN(*sum_ns + ns, PROFILE_MAX_NS); }

static int64_t paused_ns(const struct report *report, const struct run_row *run,
                         const struct occupancy *occupancy) {
    int64_t sum_ns = 0, from_ns = occupancy->first_tick_ns,
            to_ns = from_ns + (int64_t)occupancy->count * occupancy->tick_ns;
    PROFILE_EACH (span, &report->profile, spans) {
        const struct task_row *task = PROFILE_ROW(&report->profile, tasks, span->task_id);
        if (task->kind == TASK_PAUSE && task->run_id == run->id)
            add_ns(&sum_ns,
                   MAX(MIN(span->start_ns + span->duration_ns, to_ns) - MAX(span->start_ns, from_ns), 0));
    }
    return sum_ns;
}

static void add_run(struct histogram *histogram, const struct report *report, const struct run_row *run) {
    struct occupancy occupancy = occupancy_build(report, run);
    int64_t idle_ns = 0;
    for (size_t tick = 0; tick < occupancy.count; tick++) {
        uint32_t level = occupancy.threads[tick];
        while (histogram->levels_ns.count <= level) VECTOR_PUSH(&histogram->levels_ns, 0);
        add_ns(level ? &histogram->levels_ns.items[level] : &idle_ns, occupancy.tick_ns);
        if (level != 1) continue;
        const struct bucket *bucket = &report->buckets.items[occupancy.buckets[tick]];
        uint32_t id = report_leaf(report, bucket->stack_id)->function_id;
        histogram->functions[id].id = id;
        add_ns(&histogram->functions[id].ns, occupancy.tick_ns);
        if (bucket->is_in_step) add_ns(&histogram->functions[id].in_step_ns, occupancy.tick_ns);
    }
    add_ns(&histogram->levels_ns.items[0], MAX(idle_ns - paused_ns(report, run, &occupancy), 0));
    const struct figure_row *cores = profile_figure(&report->profile, run->id, "cores_available");
    if (cores) histogram->cores = fmax(histogram->cores, fmin(cores->value, INT32_MAX));
    occupancy_free(&occupancy);
}

static void add_levels(struct table *table, const struct report *report, struct histogram *histogram) {
    while (histogram->levels_ns.count <= (size_t)fmin(ceil(histogram->cores), MAX_EMPTY_LEVELS))
        VECTOR_PUSH(&histogram->levels_ns, 0);
    for (size_t level = 0; level < histogram->levels_ns.count; level++) {
        add_ns(&histogram->elapsed_ns, histogram->levels_ns.items[level]);
        histogram->busy_ns += (double)level * (double)histogram->levels_ns.items[level];
    }
    for (size_t level = 0; level < histogram->levels_ns.count; level++) {
        int64_t ns = histogram->levels_ns.items[level];
        const char *remark = !level                                                      ? " (idle)"
                             : histogram->cores > 0 && (double)level >= histogram->cores ? " (every core)"
                             : level == 1                                                ? " (serial)"
                                                                                         : "";
        struct cell share = SHARE_CELL(ns, histogram->elapsed_ns);
        share.is_unreliable = in_step_is_notable(report->total);
        TABLE_ADD_CELLS(table, NUMBER_CELL(ns), share, SHARE_CELL(ns, histogram->elapsed_ns),
                        NUMBER_CELL((int64_t)level), BLANK_CELL, BLANK_CELL,
                        TEXT_CELL(table_keep(table, memory_format("%zu%s", level, remark))));
    }
}

static int compare_longest_first(const void *left_item, const void *right_item) {
    const struct serial_function *left = left_item, *right = right_item;
    return left->ns != right->ns ? COMPARE(right->ns, left->ns) : COMPARE(left->id, right->id);
}

static void add_functions(struct table *table, const struct request *request, struct histogram *histogram) {
    const struct report *report = request->report;
    size_t count = report->profile.functions.count + 1;
    qsort(histogram->functions, count, sizeof *histogram->functions, compare_longest_first);
    size_t limit = request->page.row_limit             ? request->page.row_limit
                   : request->page.format == PAGE_TEXT ? SERIAL_FUNCTIONS_SHOWN
                                                       : count;
    if (histogram->functions[0].ns)
        table_add_heading(table, memory_copy_string("While only one thread ran:"));
    for (const struct serial_function *each = histogram->functions;
         each < histogram->functions + MIN(count, limit) && each->ns; each++) {
        const char *name = table_keep(table, report_function_label(report, each->id));
        int64_t serial_ns = histogram->levels_ns.items[1];
        struct cell share = SHARE_CELL(each->ns, serial_ns);
        share.is_unreliable =
            in_step_is_notable((struct amount){.value = each->ns, .in_step = each->in_step_ns});
        TABLE_ADD_CELLS(table, NUMBER_CELL(each->ns), share, SHARE_CELL(each->ns, serial_ns), NUMBER_CELL(1),
                        TEXT_CELL(report_module_name(report, each->id)), TEXT_CELL(name), TEXT_CELL(name));
    }
}

static void add_verdict(struct table *table, const struct report *report, const struct histogram *histogram) {
    double mean = histogram->elapsed_ns ? histogram->busy_ns / (double)histogram->elapsed_ns : 0;
    const char *cores = table_keep(table, memory_format("%g", round(histogram->cores * 100) / 100));
    table_add_fact(table, "mean_threads", COLUMN_REAL,
                   TEXT_CELL(table_keep(table, memory_format("%.3f", mean))));
    table_add_fact(table, "cores_available", COLUMN_REAL,
                   histogram->cores > 0 ? TEXT_CELL(cores) : BLANK_CELL);
    table_add_note(table, memory_format("On average %.2f threads ran%s; cores available: %s.", mean,
                                        report->profile.runs.count > 1 ? " in each run" : "",
                                        histogram->cores > 0 ? cores : "unknown"));
    if (report->profile.runs.items[0].interval_ns > report->profile.runs.items[0].tick_ns)
        table_add_note(
            table,
            memory_copy_string(
                "At an --interval above the kernel's tick, threads that take turns can seem to overlap."));
    int64_t clock_ns = 0;
    VECTOR_EACH (bucket, &report->buckets)
        if (!bucket->is_spread) clock_ns += bucket->clock_value;
    if (clock_ns > report->total.value / 20)
        table_add_note(
            table,
            memory_format("%s of the CPU time is start-up, teardown or unsampled, and is missing here.",
                          text_percent(clock_ns, report->total.value).text));
}

bool concurrency_print(const struct request *request) {
    const struct report *report = request->report;
    struct histogram histogram = {
        .functions = memory_zeroed(report->profile.functions.count + 1, sizeof *histogram.functions)};
    VECTOR_PUSH(&histogram.levels_ns, 0);
    VECTOR_PUSH(&histogram.levels_ns, 0);
    PROFILE_EACH (run, &report->profile, runs) add_run(&histogram, report, run);
    struct table table = table_for(request->report);
    TABLE_ADD_COLUMNS(&table, COLUMN("Time", "elapsed_seconds", DURATION),
                      COLUMN("%", "elapsed_percent", SHARE), BAR_COLUMN, COLUMN(NULL, "threads", INTEGER),
                      COLUMN(NULL, "module", TEXT), COLUMN(NULL, "function", TEXT),
                      COLUMN("Threads running", NULL, NAME));
    add_levels(&table, report, &histogram);
    add_functions(&table, request, &histogram);
    add_verdict(&table, report, &histogram);
    struct request unlimited = *request;
    unlimited.page.row_limit = 0;
    VECTOR_FREE(&histogram.levels_ns);
    free(histogram.functions);
    return request_finish_table(&unlimited, &table);
}
