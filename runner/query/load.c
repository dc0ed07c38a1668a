// Sums the samples of a report's files as they are read.
#include "query/load.h"

#include "base/clock.h"
#include "base/memory.h"
#include "query/former_names.h"
#include "query/frames_in_time.h"
#include "query/heap_levels.h"
#include "query/in_step.h"
#include "query/language_frames.h"
#include "query/modes.h"
#include "query/pruning.h"
#include "query/waits.h"
#include "store/read/combiner.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#define GOLDEN_RATIO 1.618033988749895 // Its multiples have the most evenly spread fractions.

enum { MAX_PIECES_OF_SAMPLE = 500 };

struct metric_role {
    bool is_summed, is_cpu;
    bool is_running; // Its samples are kept as the threads' state.
    enum heap_value of_heap;
};

struct loading {
    struct report *report;
    VECTOR(struct metric_role) roles; // By index in the profile's metrics.
    bool keeps_states;
    struct map buckets; // To their index plus one.
    struct map runtime_locks;
    struct frames_in_time frames;
    struct former_names names;
};

// The first file decides what the name means.
static void take_new_metrics(struct loading *loading) {
    struct report *report = loading->report;
    const struct chosen_metric *metric = &report->metric;
    if (!metric->field) metric_choose(&report->metric, &report->profile, report->options.metric_name);
    report->options.keeps_heap |= metric->is_peak;
    loading->keeps_states = report->options.keeps_states && report_is_of_thread_time(report);
    while (loading->roles.count < report->profile.metrics.count) {
        const struct metric *stored = &report->profile.metrics.items[loading->roles.count].metric;
        const char *name = stored->name;
        bool is_cpu = strcmp(name, METRIC_NAME_CPU) == 0;
        VECTOR_PUSH(&loading->roles,
                    {metric_sums(metric, name) && !metric->is_peak, is_cpu,
                     is_cpu && loading->keeps_states && !metric_is(metric, name), heap_value_of(stored)});
    }
}

static int64_t part_of(int64_t amount, double share) {
    return share < 1 ? (int64_t)((double)amount * share) : amount;
}

// Cuts a sample, and its wait if it has one, to the report's period. False where nothing is left.
static bool clip(const struct report *report, enum metric_kind kind, struct sample_row *sample,
                 struct wait_row *wait) {
    const struct report_options *options = &report->options;
    if (!options->has_period) return true;
    int64_t start_ns = sample->time_ns - sample->duration_ns, end_ns = MIN(sample->time_ns, options->to_ns);
    if (kind == METRIC_SUM) start_ns = MAX(start_ns, options->from_ns);
    if (!sample->duration_ns) return start_ns == end_ns && end_ns < options->to_ns;
    if (start_ns >= end_ns) return false;
    double share = (double)(end_ns - start_ns) / (double)sample->duration_ns;
    sample->time_ns = end_ns;
    sample->duration_ns = end_ns - start_ns;
    sample->value = part_of(sample->value, share);
    sample->count = llround((double)sample->count * share);
    sample->squares *= share;
    wait->count = MAX(part_of(wait->count, share), MIN(wait->count, 1));
    wait->elapsed_ns = part_of(wait->elapsed_ns, share);
    wait->longest_ns = MIN(wait->longest_ns, wait->elapsed_ns);
    return true;
}

static int64_t value_of(const struct report *report, const struct sample_row *sample) {
    if (!report->options.sums_lock_calls) return sample->value;
    return sample->wait && sample->wait->lock_id ? sample->wait->elapsed_ns : 0;
}

// A time that was measured is as sure as the samples that would have fallen into it. A fall of a level takes
// back the sample of a rise.
static int64_t count_samples(const struct report *report, const struct sample_row *sample) {
    if (sample->kind == SAMPLE_CLOCK || sample->kind == SAMPLE_ESTIMATED) return 0;
    if (report->metric.kind == METRIC_LEVEL) return COMPARE(sample->value, 0);
    if (sample->kind != SAMPLE_MEASURED || !metric_is_duration(&report->metric)) return 1;
    return MAX(sample->value / MAX(report_run_of(report, sample->thread_id)->interval_ns, 1), 1);
}

static struct amount amount_of(const struct report *report, const struct sample_row *sample) {
    if (report->metric.is_of_heap) return heap_amount_of(sample);
    return (struct amount){.value = sample->value, .samples = count_samples(report, sample)};
}

// A block is freed where it was allocated, whatever its thread is called and whichever frame is open by then.
static bool is_of_blocks(const struct loading *loading, const struct sample_row *sample) {
    return loading->roles.items[sample->metric_id - 1].of_heap < HEAP_LEVEL_COUNT;
}

static uint32_t scope_of(struct loading *loading, const struct sample_row *sample) {
    if (sample->wait || is_of_blocks(loading, sample)) return sample->scope_id;
    return frames_in_time_scope_of(&loading->frames, &loading->report->profile, sample);
}

static void add_to_heap(struct loading *loading, enum heap_value value, struct sample_row sample) {
    struct report *report = loading->report;
    if (!clip(report, value < HEAP_LEVEL_COUNT ? METRIC_LEVEL : METRIC_SUM, &sample, &(struct wait_row){0}))
        return;
    sample.scope_id = scope_of(loading, &sample);
    heap_use_add(&report->heap, value, &sample);
}

static size_t bucket_for(struct loading *loading, const struct sample_row *sample) {
    struct report *report = loading->report;
    const struct wait_row *wait = sample->wait;
    uint32_t scope_id = scope_of(loading, sample);
    bool is_cpu = loading->roles.items[sample->metric_id - 1].is_cpu;
    bool is_in_step = is_cpu && in_step_has_sample(report, sample),
         is_estimate = sample->kind == SAMPLE_ESTIMATED;
    uint64_t traits = (uint64_t)sample->mode << 2 | (uint64_t)is_in_step << 1 | is_estimate;
    struct map_key key =
        MAP_KEY((uint64_t)scope_id << 32 | sample->thread_id, traits << 32 | sample->stack_id);
    if (wait) key = map_key_of_bytes((uint64_t)wait->lock_id << 32 | wait->kind, &key, sizeof key);
    uint32_t access_id = report->options.keeps_accesses ? sample->access_id : 0;
    if (access_id) key = map_key_of_bytes(access_id, &key, sizeof key);
    size_t number = map_get(&loading->buckets, key);
    if (number) return number - 1;
    VECTOR_PUSH(&report->buckets, {.thread_id = sample->thread_id,
                                   .stack_id = sample->stack_id,
                                   .scope_id = scope_id,
                                   .access_id = access_id,
                                   .is_in_step = is_in_step,
                                   .is_estimate = is_estimate,
                                   .is_cpu = is_cpu,
                                   .mode = (uint8_t)sample->mode,
                                   .is_wait = wait,
                                   .wait_kind = wait ? (uint8_t)wait->kind : 0,
                                   .lock_id = wait ? wait->lock_id : 0});
    map_put(&loading->buckets, key, report->buckets.count);
    return report->buckets.count - 1;
}

// A sample that lasts long comes in pieces, so that any period of the timeline has its part.
static void add_to_timeline(struct report *report, const struct sample_row *sample, uint32_t bucket) {
    int64_t duration_us = sample->duration_ns / NS_PER_US;
    if (report->metric.is_of_heap && duration_us <= UINT32_MAX) {
        VECTOR_PUSH(&report->timeline, {sample->time_ns, sample->value, bucket, (uint32_t)duration_us});
        return;
    }
    int64_t value = sample->value, count = 1;
    if (sample->duration_ns) {
        report->buckets.items[bucket].is_spread = true;
        const struct run_row *run = report_run_of(report, sample->thread_id);
        int64_t piece_ns = MAX(MAX(run->interval_ns, run->elapsed_ns / MAX_PIECES_OF_SAMPLE), 1);
        count = metric_is_duration(&report->metric) ? value / piece_ns
                                                    : MIN(sample->duration_ns / piece_ns, labs(value));
        count = MIN(MAX(count, 1), MAX_PIECES_OF_SAMPLE);
    }
    int64_t step_ns = sample->duration_ns / count, end_ns = sample->time_ns;
    // A thread's estimates all have one period, and the small ones would pile up at its end.
    if (sample->kind == SAMPLE_ESTIMATED)
        end_ns -= part_of(MAX(step_ns - value / count, 0), fmod((double)bucket * GOLDEN_RATIO, 1));
    for (int64_t left = count - 1; left > 0; left--)
        VECTOR_PUSH(&report->timeline, {end_ns - left * step_ns, value / count, .bucket = bucket});
    VECTOR_PUSH(&report->timeline,
                {end_ns, count > 1 ? value / count + value % count : value, .bucket = bucket});
}

static void add_to_bucket(struct loading *loading, const struct sample_row *sample) {
    struct report *report = loading->report;
    size_t index = bucket_for(loading, sample);
    bucket_add(&report->buckets.items[index],
               &(struct bucket){.amount = amount_of(report, sample),
                                .clock_value = sample->kind == SAMPLE_CLOCK ? sample->value : 0,
                                .wait_count = sample->wait ? sample->wait->count : 0,
                                .longest_ns = sample->wait ? sample->wait->longest_ns : 0});
    if (report->options.keeps_timeline) add_to_timeline(report, sample, (uint32_t)index);
}

static void add_sample(void *context, const struct sample_row *given) {
    struct loading *loading = context;
    struct report *report = loading->report;
    if (loading->roles.count < given->metric_id) {
        take_new_metrics(loading);
        former_names_take_new(&loading->names, &report->profile);
    }
    struct metric_role role = loading->roles.items[given->metric_id - 1];
    struct sample_row sample = *given;
    if (!is_of_blocks(loading, given))
        sample.thread_id = former_names_row_at(&loading->names, sample.thread_id, sample.time_ns);
    struct wait_row wait = {0};
    if (given->wait) {
        wait = *given->wait;
        wait.kind = waits_kind_of(report, &loading->runtime_locks, given);
        sample.wait = &wait;
        waits_add_to_totals(&report->waits, &sample);
    }

    if (role.is_cpu) modes_count(report, &sample);
    if (report->options.keeps_heap && role.of_heap != HEAP_VALUE_COUNT)
        add_to_heap(loading, role.of_heap, sample);

    // A selection of a level is set against the whole level at the same time.
    bool is_of_whole = role.is_summed && wait.kind != WAIT_HOLD,
         is_level = report->metric.kind == METRIC_LEVEL;
    if (is_of_whole && !is_level) report->whole += value_of(report, &sample);
    if (!clip(report, report->metric.kind, &sample, &wait)) return;
    if (is_of_whole && is_level) report->whole += sample.value;

    if (role.is_running)
        VECTOR_PUSH(&report->states,
                    {sample.thread_id, STATE_RUNNING, sample.time_ns - MAX(sample.value, sample.duration_ns),
                     sample.time_ns, sample.value});
    if (loading->keeps_states && sample.wait) waits_add_state(report, &sample);
    sample.value = value_of(report, &sample);
    if (role.is_summed && (sample.value || !sample.wait)) add_to_bucket(loading, &sample);
}

static bool check_runs(const struct report *report, size_t first_run, const char *path, struct error *error) {
    const struct report_options *options = &report->options;
    const struct chosen_metric *metric = &report->metric;
    bool needs_waits = metric_includes(metric, METRIC_NAME_WAIT) ||
                       (options->metric_name && strcasecmp(options->metric_name, METRIC_NAME_WAIT) == 0);
    bool has_modes = modes_are_known(report);
    for (size_t index = first_run; index < report->profile.runs.count; index++) {
        uint32_t run_id = (uint32_t)index + 1;
        if (!modes_are_in_run(report, run_id) && (metric->modes || options->uses_mode_key))
            return error_set(
                error,
                "%s does not tell user time from kernel time: an older tickprof made it, so record it again",
                path);
        if (metric_check(metric, &report->profile, run_id, has_modes, path, error)) continue;
        if (needs_waits && !waits_are_known(report))
            error_set(error, "%s holds no waits: they come from `tickprof record --collect threading`",
                      options->path_count == 1 ? path : "one of the profiles");
        if (options->metric_name && metric_name_is_of_heap(options->metric_name) &&
            !heap_is_known(&report->profile))
            error_set(error, "%s%s holds no allocations: they come from `tickprof record --collect memory`",
                      report->profile.runs.count - first_run > 1 ? "a run in " : "", path);
        return false;
    }
    return true;
}

static bool read_files(struct report *report, struct error *error) {
    struct combiner combiner = {.profile = &report->profile};
    struct loading loading = {.report = report};
    bool is_sound = true;
    for (size_t index = 0; is_sound && index < report->options.path_count; index++) {
        const char *path = report->options.paths[index];
        size_t first_run = report->profile.runs.count;
        is_sound = combiner_read(&combiner, path, (struct profile_visitor){add_sample, &loading}, error);
        if (is_sound) take_new_metrics(&loading); // The file may have no samples.
        is_sound = is_sound && check_runs(report, first_run, path, error);
        if (index == 0) report->runs_of_first_path = report->profile.runs.count;
        map_free(&loading.buckets); // The next file has other threads.
    }
    memcpy(report->repeated, combiner.repeated, sizeof report->repeated);
    frames_in_time_free(&loading.frames);
    former_names_free(&loading.names);
    map_free(&loading.runtime_locks);
    VECTOR_FREE(&loading.roles);
    combiner_free(&combiner);
    return is_sound;
}

// A crash keeps its native frames, since they are its cause.
static void fold_language_frames(struct report *report) {
    uint32_t *folded = language_frames_fold(&report->profile);
    if (!folded || report->options.frames == FRAMES_BOTH) {
        report->language_stacks = folded;
        return;
    }
    VECTOR_EACH (bucket, &report->buckets) bucket->stack_id = folded[bucket->stack_id];
    VECTOR_EACH (bucket, &report->heap.buckets) bucket->stack_id = folded[bucket->stack_id];
    VECTOR_EACH (lock, &report->profile.locks) lock->stack_id = folded[lock->stack_id];
    free(folded);
    pruning_apply(report);
}

bool report_load(struct report *report, const struct report_options *options, struct error *error) {
    *report = (struct report){.options = *options, .is_narrowed = options->has_period};
    if (!read_files(report, error)) {
        report_free(report);
        return false;
    }
    if (options->frames == FRAMES_LANGUAGE || options->frames == FRAMES_BOTH) fold_language_frames(report);
    function_names_settle(&report->names, &report->profile);
    VECTOR_EACH (bucket, &report->buckets) {
        if (report->metric.kind == METRIC_LEVEL) amount_settle_level(&bucket->amount);
        amount_add(&report->total, bucket->amount);
    }
    PROFILE_EACH (note, &report->profile, notes)
        report->ends_early |=
            strcmp(note->name, NOTE_DATA_LIMIT) == 0 || strcmp(note->name, NOTE_WRITE_FAILED) == 0;
    modes_settle(report);
    in_step_settle(report);
    report_sort_timeline(report);
    if (report->options.keeps_heap) {
        heap_levels_sort(report);
        heap_levels_settle(report);
    }
    if (report->metric.is_peak) report->whole = report->total.value;
    report->last_program_ids = memory_zeroed(report->profile.processes.count + 1, sizeof(uint32_t));
    PROFILE_EACH (program, &report->profile, programs)
        report->last_program_ids[program->process_id] = program->id;
    VECTOR_EACH (location, &report->profile.locations)
        if (options->folds_inlined) location->frame_count = 1;
    return true;
}
