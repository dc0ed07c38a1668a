// How long so many threads ran at once, and what ran while there was only one.
#include "output/views/views.h"

#include "base/text.h"
#include "query/occupancy.h"

#include <math.h>
#include <sys/param.h>

enum { SERIAL_FUNCTIONS_SHOWN = 10, MAX_EMPTY_LEVELS = 64 };

struct serial_function {
    uint32_t id;
    int64_t ns;
};

struct survey {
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

static void survey_run(struct survey *survey, const struct report *report, const struct run_row *run) {
    struct occupancy occupancy = occupancy_build(report, run);
    int64_t idle_ns = 0;
    for (size_t tick = 0; tick < occupancy.count; tick++) {
        uint32_t level = occupancy.threads[tick];
        while (survey->levels_ns.count <= level) VECTOR_PUSH(&survey->levels_ns, 0);
        add_ns(level ? &survey->levels_ns.items[level] : &idle_ns, occupancy.tick_ns);
        if (level != 1) continue;
        uint32_t id =
            report_leaf(report, report->buckets.items[occupancy.buckets[tick]].stack_id)->function_id;
        survey->functions[id].id = id;
        add_ns(&survey->functions[id].ns, occupancy.tick_ns);
    }
    add_ns(&survey->levels_ns.items[0], MAX(idle_ns - paused_ns(report, run, &occupancy), 0));
    const struct figure_row *cores = profile_figure(&report->profile, run->id, "cores_available");
    if (cores) survey->cores = fmax(survey->cores, fmin(cores->value, INT32_MAX));
    occupancy_free(&occupancy);
}

static void add_levels(struct table *table, struct survey *survey) {
    while (survey->levels_ns.count <= (size_t)fmin(ceil(survey->cores), MAX_EMPTY_LEVELS))
        VECTOR_PUSH(&survey->levels_ns, 0);
    for (size_t level = 0; level < survey->levels_ns.count; level++) {
        add_ns(&survey->elapsed_ns, survey->levels_ns.items[level]);
        survey->busy_ns += (double)level * (double)survey->levels_ns.items[level];
    }
    for (size_t level = 0; level < survey->levels_ns.count; level++) {
        int64_t ns = survey->levels_ns.items[level];
        const char *remark = !level                                                ? " (idle)"
                             : survey->cores > 0 && (double)level >= survey->cores ? " (every core)"
                             : level == 1                                          ? " (serial)"
                                                                                   : "";
        TABLE_ADD_CELLS(table, NUMBER_CELL(ns), SHARE_CELL(ns, survey->elapsed_ns),
                        SHARE_CELL(ns, survey->elapsed_ns), NUMBER_CELL((int64_t)level), BLANK_CELL,
                        BLANK_CELL, TEXT_CELL(table_keep(table, memory_format("%zu%s", level, remark))));
    }
}

static int compare_longest_first(const void *left_item, const void *right_item) {
    const struct serial_function *left = left_item, *right = right_item;
    return left->ns != right->ns ? COMPARE(right->ns, left->ns) : COMPARE(left->id, right->id);
}

static void add_functions(struct table *table, const struct request *request, struct survey *survey) {
    const struct report *report = request->report;
    size_t count = report->profile.functions.count + 1;
    qsort(survey->functions, count, sizeof *survey->functions, compare_longest_first);
    size_t limit = request->page.row_limit             ? request->page.row_limit
                   : request->page.format == PAGE_TEXT ? SERIAL_FUNCTIONS_SHOWN
                                                       : count;
    if (survey->functions[0].ns) table_add_heading(table, memory_copy_string("While only one thread ran:"));
    for (const struct serial_function *each = survey->functions;
         each < survey->functions + MIN(count, limit) && each->ns; each++) {
        const char *name = table_keep(table, report_function_label(report, each->id));
        int64_t serial_ns = survey->levels_ns.items[1];
        TABLE_ADD_CELLS(table, NUMBER_CELL(each->ns), SHARE_CELL(each->ns, serial_ns),
                        SHARE_CELL(each->ns, serial_ns), NUMBER_CELL(1),
                        TEXT_CELL(report_module_name(report, each->id)), TEXT_CELL(name), TEXT_CELL(name));
    }
}

static void add_verdict(struct table *table, const struct report *report, const struct survey *survey) {
    double mean = survey->elapsed_ns ? survey->busy_ns / (double)survey->elapsed_ns : 0;
    const char *cores = table_keep(table, memory_format("%g", round(survey->cores * 100) / 100));
    table_add_fact(table, "mean_threads", COLUMN_REAL,
                   TEXT_CELL(table_keep(table, memory_format("%.3f", mean))));
    table_add_fact(table, "cores_available", COLUMN_REAL, survey->cores > 0 ? TEXT_CELL(cores) : BLANK_CELL);
    table_add_note(table, memory_format("On average %.2f threads ran%s; cores available: %s.", mean,
                                        report->profile.runs.count > 1 ? " in each run" : "",
                                        survey->cores > 0 ? cores : "unknown"));
    if (report->profile.runs.items[0].interval_ns > report->profile.runs.items[0].tick_ns)
        table_add_note(
            table,
            memory_copy_string(
                "At an --interval above the kernel's tick, threads that take turns can seem to overlap."));
    int64_t clock_ns = 0;
    VECTOR_EACH (bucket, &report->buckets) clock_ns += bucket->clock_value;
    if (clock_ns > report->total.value / 20)
        table_add_note(
            table,
            memory_format("%s of the CPU time is start-up, teardown or unsampled, and is missing here.",
                          text_percent(clock_ns, report->total.value).text));
}

bool concurrency_print(const struct request *request) {
    const struct report *report = request->report;
    struct survey survey = {.functions =
                                memory_zeroed(report->profile.functions.count + 1, sizeof *survey.functions)};
    VECTOR_PUSH(&survey.levels_ns, 0);
    VECTOR_PUSH(&survey.levels_ns, 0);
    PROFILE_EACH (run, &report->profile, runs) survey_run(&survey, report, run);
    struct table table = table_for(request->report);
    TABLE_ADD_COLUMNS(&table, COLUMN("Time", "elapsed_seconds", DURATION),
                      COLUMN("%", "elapsed_percent", SHARE), BAR_COLUMN, COLUMN(NULL, "threads", INTEGER),
                      COLUMN(NULL, "module", TEXT), COLUMN(NULL, "function", TEXT),
                      COLUMN("Threads running", NULL, NAME));
    add_levels(&table, &survey);
    add_functions(&table, request, &survey);
    add_verdict(&table, report, &survey);
    struct request unlimited = *request;
    unlimited.page.row_limit = 0;
    VECTOR_FREE(&survey.levels_ns);
    free(survey.functions);
    return request_finish_table(&unlimited, &table);
}
