#include "query/heap_levels.h"

#include "base/memory.h"

#include <string.h>
#include <sys/param.h>

enum selection { SELECT_PROCESSES, SELECT_FILTERED };

struct ending {
    int64_t time_ns;
    uint32_t process_id;
};

struct walk {
    const struct report *report;
    int64_t *of_processes, *of_runs; // By id.
    heap_step_list steps;
};

static bool is_selected(const struct heap_bucket *bucket, enum selection selection) {
    return !(selection == SELECT_PROCESSES ? bucket->is_of_other_process : bucket->is_left_out);
}

static const struct process_row *process_of(const struct report *report, const struct heap_change *change) {
    return report_process_of(report, report->heap.buckets.items[change->bucket].thread_id);
}

// By process id, the last time at which it holds memory. That is never before its last change.
static int64_t *find_ends(const struct report *report, enum heap_value level) {
    int64_t *ends_ns = memory_zeroed(report->profile.processes.count + 1, sizeof *ends_ns);
    PROFILE_EACH (process, &report->profile, processes)
        ends_ns[process->id] = process->state == PROCESS_RUNNING ? INT64_MAX : process->end_ns;
    VECTOR_EACH (change, &report->heap.changes[level]) {
        int64_t *end_ns = &ends_ns[process_of(report, change)->id];
        *end_ns = MAX(*end_ns, change->time_ns);
    }
    return ends_ns;
}

static uint32_t run_of(const struct report *report, const struct heap_step *step) {
    return PROFILE_ROW(&report->profile, processes, step->process_id)->run_id;
}

static void add_change(struct walk *walk, size_t first, struct heap_step step, int64_t change) {
    if (!change) return;
    step.of_process = walk->of_processes[step.process_id] += change;
    walk->of_runs[run_of(walk->report, &step)] += change;
    if (walk->steps.count > first && walk->steps.items[walk->steps.count - 1].process_id == step.process_id)
        walk->steps.count--;
    VECTOR_PUSH(&walk->steps, step);
}

static void end_instant(struct walk *walk, size_t first) {
    for (size_t index = first; index < walk->steps.count; index++)
        walk->steps.items[index].of_run = walk->of_runs[run_of(walk->report, &walk->steps.items[index])];
}

static int compare_endings(const void *left, const void *right) {
    return COMPARE(((const struct ending *)left)->time_ns, ((const struct ending *)right)->time_ns);
}

static heap_step_list list_steps(const struct report *report, enum heap_value level,
                                 enum selection selection) {
    const struct profile *profile = &report->profile;
    const struct heap_change *changes = report->heap.changes[level].items;
    size_t count = report->heap.changes[level].count, ended = 0;
    struct walk walk = {.report = report,
                        .of_processes = memory_zeroed(profile->processes.count + 1, sizeof(int64_t)),
                        .of_runs = memory_zeroed(profile->runs.count + 1, sizeof(int64_t))};
    int64_t *ends_ns = find_ends(report, level);
    VECTOR(struct ending) endings = {0};
    PROFILE_EACH (process, profile, processes) VECTOR_PUSH(&endings, {ends_ns[process->id], process->id});
    VECTOR_SORT(&endings, compare_endings);

    int64_t last_ns = report->options.has_period ? report->options.to_ns : INT64_MAX;
    for (size_t index = 0;;) {
        int64_t time_ns = index < count ? changes[index].time_ns : last_ns;
        for (; ended < endings.count && endings.items[ended].time_ns < time_ns; ended++) {
            struct ending ending = endings.items[ended];
            size_t first = walk.steps.count;
            add_change(&walk, first,
                       (struct heap_step){.time_ns = ending.time_ns, .process_id = ending.process_id},
                       -walk.of_processes[ending.process_id]);
            end_instant(&walk, first);
        }
        if (index == count) break;
        size_t first = walk.steps.count;
        for (; index < count && changes[index].time_ns == time_ns; index++)
            if (is_selected(&report->heap.buckets.items[changes[index].bucket], selection))
                add_change(&walk, first,
                           (struct heap_step){.time_ns = time_ns,
                                              .process_id = process_of(report, &changes[index])->id},
                           changes[index].amount.value);
        end_instant(&walk, first);
    }
    VECTOR_FREE(&endings);
    free(ends_ns);
    free(walk.of_processes);
    free(walk.of_runs);
    return walk.steps;
}

heap_step_list heap_levels_list(const struct report *report, enum heap_value level) {
    return list_steps(report, level, level == HEAP_RESIDENT ? SELECT_PROCESSES : SELECT_FILTERED);
}

heap_step_list heap_levels_of_processes(const struct report *report, enum heap_value level) {
    return list_steps(report, level, SELECT_PROCESSES);
}

static int compare_changes(const void *left_item, const void *right_item, void *report) {
    const struct heap_change *left = left_item, *right = right_item;
    return left->time_ns != right->time_ns
               ? COMPARE(left->time_ns, right->time_ns)
               : COMPARE(process_of(report, left)->id, process_of(report, right)->id);
}

void heap_levels_sort(struct report *report) {
    for (size_t level = 0; level < HEAP_LEVEL_COUNT; level++)
        if (report->heap.changes[level].count)
            qsort_r(report->heap.changes[level].items, report->heap.changes[level].count,
                    sizeof(struct heap_change), compare_changes, report);
}

// The moments at which a level was highest.
struct summit {
    const struct report *report;
    const heap_peak_list *peaks;
    int64_t *ends_ns;
};

// What a run holds when the period begins counts as reached at that time.
static struct summit find_peaks(const struct report *report, enum heap_value level, heap_peak_list *peaks) {
    int64_t from_ns = report->options.has_period ? MAX(report->options.from_ns, 0) : 0;
    peaks->count = 0;
    while (peaks->count < report->profile.runs.count) VECTOR_PUSH(peaks, {from_ns, 0});
    heap_step_list steps = list_steps(report, level, SELECT_PROCESSES);
    VECTOR_EACH (step, &steps) {
        struct heap_peak *peak = &peaks->items[run_of(report, step) - 1];
        if (step->time_ns < from_ns)
            peak->bytes = step->of_run;
        else if (step->of_run > peak->bytes)
            *peak = (struct heap_peak){step->time_ns, step->of_run};
    }
    VECTOR_FREE(&steps);
    return (struct summit){report, peaks, find_ends(report, level)};
}

static bool is_in_peak(const struct summit *summit, const struct heap_change *change) {
    const struct process_row *process = process_of(summit->report, change);
    int64_t peak_ns = summit->peaks->items[process->run_id - 1].time_ns;
    return change->time_ns <= peak_ns && peak_ns <= summit->ends_ns[process->id];
}

static void sum_at_peaks(struct heap_use *heap, const struct summit *summit, enum heap_value level,
                         enum heap_value value) {
    VECTOR_EACH (bucket, &heap->buckets) bucket->amounts[value] = (struct amount){0};
    VECTOR_EACH (change, &heap->changes[level])
        if (is_in_peak(summit, change))
            amount_add(&heap->buckets.items[change->bucket].amounts[value], change->amount);
    VECTOR_EACH (bucket, &heap->buckets) amount_settle_level(&bucket->amounts[value]);
}

static void make_buckets(struct report *report, const struct summit *summit, enum heap_value level,
                         enum heap_value value) {
    const struct heap_use *heap = &report->heap;
    size_t *numbers = memory_zeroed(heap->buckets.count, sizeof *numbers); // Their indexes plus one.
    report->buckets.count = report->timeline.count = 0;
    VECTOR_EACH (change, &heap->changes[level]) {
        const struct heap_bucket *bucket = &heap->buckets.items[change->bucket];
        if (bucket->is_left_out || !is_in_peak(summit, change)) continue;
        if (!numbers[change->bucket]) {
            VECTOR_PUSH(&report->buckets, {.thread_id = bucket->thread_id,
                                           .stack_id = bucket->stack_id,
                                           .scope_id = bucket->scope_id,
                                           .amount = bucket->amounts[value]});
            numbers[change->bucket] = report->buckets.count;
        }
        if (report->options.keeps_timeline)
            VECTOR_PUSH(&report->timeline, {change->time_ns, change->amount.value,
                                            .bucket = (uint32_t)numbers[change->bucket] - 1});
    }
    report->total = heap->totals[value];
    report_sort_timeline(report);
    free(numbers);
}

void heap_levels_settle(struct report *report) {
    struct heap_use *heap = &report->heap;
    struct summit of_heap = find_peaks(report, HEAP_LEAKED, &heap->peaks),
                  of_resident = find_peaks(report, HEAP_RESIDENT, &heap->resident_peaks);
    sum_at_peaks(heap, &of_heap, HEAP_LEAKED, HEAP_PEAK);
    sum_at_peaks(heap, &of_heap, HEAP_LEAKED_BLOCKS, HEAP_PEAK_BLOCKS);
    sum_at_peaks(heap, &of_resident, HEAP_RESIDENT, HEAP_PEAK_RESIDENT);
    memset(heap->totals, 0, sizeof heap->totals);
    VECTOR_EACH (bucket, &heap->buckets)
        for (enum heap_value value = 0; value < HEAP_VALUE_COUNT; value++) {
            if (value < HEAP_LEVEL_COUNT) amount_settle_level(&bucket->amounts[value]);
            if (!bucket->is_left_out) amount_add(&heap->totals[value], bucket->amounts[value]);
        }
    if (report->metric.is_peak && report->metric.is_of_heap)
        make_buckets(report, &of_heap, HEAP_LEAKED, HEAP_PEAK);
    if (metric_is_resident(&report->metric))
        make_buckets(report, &of_resident, HEAP_RESIDENT, HEAP_PEAK_RESIDENT);
    free(of_heap.ends_ns);
    free(of_resident.ends_ns);
}
