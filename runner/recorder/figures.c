#include "recorder/figures.h"

#include "base/clock.h"

#include <sys/param.h>

struct poll_rate {
    uint64_t period_ns;
    uint64_t budget_per_mille; // Polling uses at most this much of a core.
};

static const struct poll_rate usual_rate = {250 * NS_PER_MS, 1}, frequent_rate = {50 * NS_PER_MS, 5};

static void poll_tree(struct usage *usage, const struct model *model, bool is_last) {
    process_list processes = model_list_processes(model);
    pid_list pids = {0};
    VECTOR_EACH (process, &processes)
        if (process_outer_pid(*process) > 0 && !(*process)->gone_ns)
            VECTOR_PUSH(&pids, process_outer_pid(*process));
    usage_poll(usage, &pids, is_last);
    VECTOR_FREE(&pids);
    VECTOR_FREE(&processes);
}

void figures_poll_if_due(struct figures *figures, const struct model *model, struct sink *sink) {
    if (!figures->usage || model->now_ns < figures->next_poll_ns) return;
    uint64_t cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    poll_tree(figures->usage, model, false);
    figures_put(figures, model, sink);
    cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - cost_ns;

    // Of an attached process that ends, the last poll is all that there is.
    bool polls_often = model->run->analyses & ANALYSIS_SNAPSHOT || model->source.main_process == MAIN_FOREIGN;
    const struct poll_rate *rate = polls_often ? &frequent_rate : &usual_rate;
    figures->next_poll_ns = model->now_ns + MAX(rate->period_ns, cost_ns * 1000 / rate->budget_per_mille);
}

void figures_poll_last(struct figures *figures, const struct model *model) {
    if (figures->usage) poll_tree(figures->usage, model, true);
}

void figures_put(const struct figures *figures, const struct model *model, struct sink *sink) {
    if (!figures->usage) return;
    struct measure measures[FIGURE_COUNT] = {0};
    usage_measure(figures->usage, (double)model->account.booked_ns / NS_PER_SECOND, measures);
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        if (measures[figure].is_known) sink->put_figure(sink, figure, measures[figure]);
}
