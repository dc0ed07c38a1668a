#include "output/views/run_totals.h"

#include "base/clock.h"
#include "base/map.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#define MAX_COUNT 1e18
#define MAX_SECONDS ((double)PROFILE_MAX_NS / NS_PER_SECOND)

static struct measure combine(const struct profile *profile, enum figure figure) {
    bool is_mean = figure_is_cores(figure);
    bool is_worst = figure == FIGURE_PEAK_MEMORY || figure == FIGURE_THROTTLED;
    struct measure whole = {0};
    size_t count = 0;
    PROFILE_EACH (row, profile, figures) {
        if (strcmp(row->name, figure_name(figure)) != 0 || row->value < 0) continue;
        whole.value = is_worst ? fmax(whole.value, row->value) : whole.value + row->value;
        whole.is_lower_bound |= row->is_lower_bound;
        count++;
    }
    if (!count) return whole;
    if (is_mean) whole.value /= (double)count;
    whole.value = fmin(whole.value, figure_is_time(figure) ? MAX_SECONDS : MAX_COUNT);
    whole.is_lower_bound |= !is_mean && count < profile->runs.count;
    whole.is_known = true;
    return whole;
}

static bool is_repeat_of(const struct run_row *run, const struct run_row *before) {
    return strcmp(run->command, before->command) == 0 && strcmp(run->host, before->host) == 0 &&
           (double)run->start_unix_ns >= (double)before->start_unix_ns + (double)before->elapsed_ns;
}

struct run_totals run_totals_of(const struct profile *profile) {
    struct run_totals totals = {.finished = true,
                                .cpu_is_known = true,
                                .are_repeats = profile->runs.count > 1,
                                .shortest_ns = INT64_MAX};
    struct map hosts = {0};
    PROFILE_EACH (run, profile, runs) {
        totals.elapsed_ns = MAX(totals.elapsed_ns, run->elapsed_ns);
        totals.shortest_ns = MIN(totals.shortest_ns, run->elapsed_ns);
        totals.mean_ns += run->elapsed_ns / (int64_t)profile->runs.count;
        totals.are_repeats &= run == profile->runs.items || is_repeat_of(run, run - 1);
        totals.collected_seconds += (double)run->elapsed_ns / NS_PER_SECOND;
        totals.cpu_ns = MIN(totals.cpu_ns + MAX(run->cpu_ns, 0), PROFILE_MAX_NS);
        totals.finished &= run->finished;
        totals.cpu_is_known &= run->finished && run->cpu_ns != ROW_UNKNOWN;
        totals.cpu_is_lower_bound |= run->cpu_is_lower_bound;
        map_put(&hosts, map_key_of_string(0, run->host), true);
    }
    totals.host_count = hosts.count;
    map_free(&hosts);
    PROFILE_EACH (task, profile, tasks)
        if (task->kind == TASK_PAUSE)
            totals.paused_ns = MIN(totals.paused_ns + task->elapsed_ns, PROFILE_MAX_NS);
    if (!totals.cpu_is_known) {
        totals.cpu_ns = profile_total(profile, METRIC_NAME_CPU);
        totals.cpu_is_lower_bound = true;
    }

    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        totals.figures[figure] = combine(profile, figure);
    totals.collected_seconds = fmax(0, totals.collected_seconds - (double)totals.paused_ns / NS_PER_SECOND);
    if (totals.collected_seconds * NS_PER_SECOND >= NS_PER_MS / 10.0)
        totals.cores_used = (struct measure){(double)totals.cpu_ns / NS_PER_SECOND / totals.collected_seconds,
                                             true, totals.cpu_is_lower_bound};
    return totals;
}
