#include "output/memory_curves.h"

#include "base/memory.h"
#include "query/heap_levels.h"

#include <sys/param.h>

// The last part of a curve, which holds its points from `first` on.
struct column {
    int64_t number;
    size_t first;
};

// Where the column has a fourth point, one goes that is neither its first lowest nor its first highest.
static void add_point(memory_curve *curve, struct column *column, int64_t number, struct curve_point point) {
    enum { MAX_POINTS = 3 };
    if (curve->count && curve->items[curve->count - 1].bytes == point.bytes) return;
    if (number != column->number) *column = (struct column){number, curve->count};
    if (curve->count - column->first == MAX_POINTS) {
        const struct curve_point *points = curve->items;
        size_t low = column->first, high = column->first;
        for (size_t index = column->first; index < curve->count; index++) {
            if (points[index].bytes < points[low].bytes) low = index;
            if (points[index].bytes > points[high].bytes) high = index;
        }
        curve->items[column->first] = points[MIN(low, high)];
        curve->items[column->first + 1] = points[MAX(low, high)];
        curve->count--;
    }
    VECTOR_PUSH(curve, point);
}

memory_curve_list memory_curves_build(const struct report *report, enum heap_value level, int64_t columns) {
    const struct profile *profile = &report->profile;
    memory_curve_list curves = {0};
    while (curves.count <= profile->processes.count) VECTOR_PUSH(&curves, {0});
    heap_step_list steps = heap_levels_of_processes(report, level);
    struct column *last_columns = memory_zeroed(curves.count, sizeof *last_columns);
    int64_t *of_runs = memory_zeroed(profile->runs.count + 1, sizeof *of_runs), whole = 0;

    // A column ends where the period begins, so the period's highest point is kept.
    int64_t from_ns = report->options.has_period ? MAX(report->options.from_ns, 0) : 0;
    int64_t width_ns = steps.count ? MAX(steps.items[steps.count - 1].time_ns / columns, 1) : 1;
    VECTOR_EACH (step, &steps) {
        int64_t number = (step->time_ns - from_ns) / width_ns - (step->time_ns < from_ns);
        int64_t *of_run = &of_runs[PROFILE_ROW(profile, processes, step->process_id)->run_id];
        whole += step->of_run - *of_run;
        *of_run = step->of_run;
        add_point(&curves.items[0], &last_columns[0], number, (struct curve_point){step->time_ns, whole});
        add_point(&curves.items[step->process_id], &last_columns[step->process_id], number,
                  (struct curve_point){step->time_ns, step->of_process});
    }
    free(of_runs);
    free(last_columns);
    VECTOR_FREE(&steps);
    return curves;
}

void memory_curves_free(memory_curve_list *curves) {
    VECTOR_EACH (curve, curves) VECTOR_FREE(curve);
    VECTOR_FREE(curves);
}
