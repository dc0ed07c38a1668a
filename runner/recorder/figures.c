#include "recorder/figures.h"

#include "base/clock.h"
#include "recorder/model.h"

#include <sys/param.h>

#define CALM_PERIOD_NS (250 * NS_PER_MS)
#define KEEN_PERIOD_NS (50 * NS_PER_MS)

enum { CALM_THRIFT = 1000, KEEN_THRIFT = 200 }; // Looks take at most one such part of a core.

static int by_start(const void *left, const void *right) {
    return COMPARE((*(const struct process *const *)left)->row.start_ns,
                   (*(const struct process *const *)right)->row.start_ns);
}

static void look(struct usage *usage, const struct recorder *recorder, bool is_last) {
    VECTOR(const struct process *) processes = {0};
    MAP_EACH (entry, &recorder->processes) {
        const struct process *process = entry->pointer;
        if (model_outer_pid(process) > 0 && !process->gone_ns) VECTOR_PUSH(&processes, process);
    }
    VECTOR_SORT(&processes, by_start);
    pid_list pids = {0};
    VECTOR_EACH (process, &processes) VECTOR_PUSH(&pids, model_outer_pid(*process));
    usage_poll(usage, &pids, is_last);
    VECTOR_FREE(&pids);
    VECTOR_FREE(&processes);
}

void figures_tend(struct figures *figures, struct recorder *recorder) {
    if (recorder->now_ns < figures->next_look_ns) return;
    uint64_t cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    look(figures->usage, recorder, false);
    figures_write(figures, recorder);
    cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - cost_ns;

    // Of an attached process that ends, the last look is all that there is.
    bool is_keen = recorder->run.analyses & ANALYSIS_SNAPSHOT || recorder->is_attached;
    figures->next_look_ns = recorder->now_ns + (is_keen ? MAX(KEEN_PERIOD_NS, cost_ns * KEEN_THRIFT)
                                                        : MAX(CALM_PERIOD_NS, cost_ns * CALM_THRIFT));
}

void figures_take_last_look(struct figures *figures, const struct recorder *recorder) {
    look(figures->usage, recorder, true);
}

void figures_write(const struct figures *figures, struct recorder *recorder) {
    if (recorder->store_failed) return;
    struct measure measures[FIGURE_COUNT] = {0};
    usage_measure(figures->usage, (double)recorder->cpu_ns / NS_PER_SECOND, measures);
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        if (measures[figure].is_known)
            writer_put_figure(recorder->writer,
                              &(struct figure_row){recorder->run.id, figure_name(figure),
                                                   measures[figure].value, measures[figure].is_lower_bound});
}
