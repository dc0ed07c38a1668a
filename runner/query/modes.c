#include "query/modes.h"

#include "base/clock.h"
#include "base/memory.h"
#include "domain/figure_names.h"

#include <math.h>
#include <string.h>

#define START_UP_KERNEL_SHARE 0.5 // The rest is the dynamic loader.

// The kernel's counts run on through pauses, and lack processes that nobody waited for. They are used where
// they are this close to the run's CPU time.
#define COUNTS_TOLERANCE 0.05
#define COUNTS_ROUNDING_NS (0.04 * NS_PER_SECOND)

// The kinds of time that give way to the kernel's counts, in that order, and the part of the run's time by
// which the total may be off before they do. Without that, chance in the samples would decide for a small
// label. Teardown is the kernel's work, but getrusage counts as user time all of a process that no tick
// found.
static const struct correction {
    unsigned kinds;
    double tolerance;
} corrections[] = {
    {1 << MODELESS_START_UP | 1 << MODELESS_OTHER, 0.01},
    {1 << MODELESS_TEARDOWN, 0.02},
};

static enum modeless_kind kind_of(const struct report *report, uint32_t stack_id) {
    const struct profile_function *function =
        PROFILE_ROW(&report->profile, functions, report_leaf(report, stack_id)->function_id);
    return function->kind != FUNCTION_LABEL               ? MODELESS_OTHER
           : strcmp(function->name, LABEL_START_UP) == 0  ? MODELESS_START_UP
           : strcmp(function->name, LABEL_TEARDOWN) == 0  ? MODELESS_TEARDOWN
           : strcmp(function->name, LABEL_IO_WORKER) == 0 ? MODELESS_KERNEL_THREAD
                                                          : MODELESS_OTHER;
}

static struct run_modes *run_modes_of(const struct report *report, uint32_t thread_id) {
    return &report->run_modes.items[report_process_of(report, thread_id)->run_id - 1];
}

void modes_count(struct report *report, const struct sample_row *sample) {
    while (report->run_modes.count < report->profile.runs.count) VECTOR_PUSH(&report->run_modes, {0});
    struct run_modes *run = run_modes_of(report, sample->thread_id);
    run->has_ticks |= sample->kind != SAMPLE_CLOCK;
    run->has_modes |= sample->mode != MODE_UNKNOWN;
    if (sample->mode)
        run->known_ns[sample->mode] += sample->value;
    else
        run->modeless[kind_of(report, sample->stack_id)].ns += sample->value;
}

bool modes_are_in_run(const struct report *report, uint32_t run_id) {
    if (run_id > report->run_modes.count) return true;
    const struct run_modes *run = &report->run_modes.items[run_id - 1];
    return run->has_modes || !run->has_ticks;
}

bool modes_are_known(const struct report *report) {
    bool has_any = false;
    VECTOR_EACH (run, &report->run_modes) {
        if (run->has_ticks && !run->has_modes) return false;
        has_any |= run->has_modes;
    }
    return has_any;
}

// NAN where the counts are not of that time.
static double counted_kernel_ns(const struct profile *profile, uint32_t run_id, double cpu_ns) {
    const struct figure_row *user = profile_figure(profile, run_id, figure_name(FIGURE_USER)),
                            *system = profile_figure(profile, run_id, figure_name(FIGURE_SYSTEM));
    if (!user || !system) return NAN;
    double both = user->value + system->value;
    bool fits = fabs(both * NS_PER_SECOND - cpu_ns) <= COUNTS_TOLERANCE * cpu_ns + COUNTS_ROUNDING_NS;
    return fits && both > 0 ? cpu_ns * system->value / both : NAN;
}

// Moves up to `wanted_ns` into the kernel, or out of it if that is negative. Returns how much has moved.
static double shift(struct run_modes *run, unsigned kinds, double wanted_ns) {
    double goal = wanted_ns > 0, room_ns = 0;
    for (size_t kind = 0; kind < MODELESS_COUNT; kind++)
        if (kinds >> kind & 1)
            room_ns += (double)run->modeless[kind].ns * (goal - run->modeless[kind].kernel_share);
    double part = room_ns != 0 ? fmin(wanted_ns / room_ns, 1) : 0;
    for (size_t kind = 0; kind < MODELESS_COUNT; kind++)
        if (kinds >> kind & 1)
            run->modeless[kind].kernel_share += part * (goal - run->modeless[kind].kernel_share);
    return part * room_ns;
}

static void estimate(struct run_modes *run, const struct profile *profile, uint32_t run_id) {
    double kernel_ns =
        (double)(run->known_ns[MODE_SYSTEM_CALL] + run->known_ns[MODE_FAULT] + run->known_ns[MODE_KERNEL]);
    double cpu_ns = kernel_ns + (double)run->known_ns[MODE_USER];
    run->modeless[MODELESS_START_UP].kernel_share = START_UP_KERNEL_SHARE;
    run->modeless[MODELESS_TEARDOWN].kernel_share = run->modeless[MODELESS_KERNEL_THREAD].kernel_share = 1;
    run->modeless[MODELESS_OTHER].kernel_share = cpu_ns > 0 ? kernel_ns / cpu_ns : 0;
    for (size_t kind = 0; kind < MODELESS_COUNT; kind++) {
        cpu_ns += (double)run->modeless[kind].ns;
        kernel_ns += (double)run->modeless[kind].ns * run->modeless[kind].kernel_share;
    }
    double missing_ns = counted_kernel_ns(profile, run_id, cpu_ns) - kernel_ns;
    for (const struct correction *each = corrections; each < corrections + COUNT_OF(corrections); each++) {
        double beyond_ns = fabs(missing_ns) - each->tolerance * cpu_ns;
        if (beyond_ns > 0) missing_ns -= shift(run, each->kinds, copysign(beyond_ns, missing_ns));
    }
}

static int64_t part_of(int64_t ns, double share) { return share < 1 ? (int64_t)((double)ns * share) : ns; }

static bool needs_estimate(const struct bucket *bucket) { return bucket->is_cpu && !bucket->mode; }

static double kernel_share_of(const struct report *report, const struct bucket *bucket) {
    return run_modes_of(report, bucket->thread_id)->modeless[kind_of(report, bucket->stack_id)].kernel_share;
}

// Leaves the user's part in the bucket, and returns the kernel's.
static struct bucket divide(struct bucket *bucket, double share) {
    struct bucket kernel = *bucket;
    kernel.amount.value = part_of(bucket->amount.value, share);
    kernel.amount.samples = llround((double)bucket->amount.samples * share);
    kernel.clock_value = part_of(bucket->clock_value, share);
    bucket->amount.value -= kernel.amount.value;
    bucket->amount.samples -= kernel.amount.samples;
    bucket->clock_value -= kernel.clock_value;
    bucket->mode = MODE_USER;
    kernel.mode = MODE_KERNEL;
    bucket->has_estimated_mode = kernel.has_estimated_mode = true;
    return kernel;
}

static void divide_buckets(struct report *report) {
    size_t bucket_count = report->buckets.count, sample_count = report->timeline.count;
    size_t *kernel_parts = memory_zeroed(bucket_count, sizeof *kernel_parts); // Their indexes, or zero.
    for (size_t index = 0; index < bucket_count; index++) {
        struct bucket *bucket = &report->buckets.items[index];
        if (!needs_estimate(bucket)) continue;
        struct bucket kernel = divide(bucket, kernel_share_of(report, bucket));
        kernel_parts[index] = report->buckets.count;
        VECTOR_PUSH(&report->buckets, kernel);
    }
    for (size_t index = 0; index < sample_count; index++) {
        struct timed_sample *sample = &report->timeline.items[index], kernel = *sample;
        if (!(kernel.bucket = kernel_parts[sample->bucket])) continue;
        kernel.value = part_of(sample->value, kernel_share_of(report, &report->buckets.items[kernel.bucket]));
        sample->value -= kernel.value;
        if (sample->value) sample->time_ns -= kernel.value;
        VECTOR_PUSH(&report->timeline, kernel);
    }
    free(kernel_parts);
}

static int64_t whole_of(const struct report *report, unsigned modes) {
    int64_t whole = 0;
    VECTOR_EACH (run, &report->run_modes) {
        for (size_t mode = 0; mode < MODE_COUNT; mode++)
            if (modes & MODE_BIT(mode)) whole += run->known_ns[mode];
        for (size_t kind = 0; kind < MODELESS_COUNT; kind++) {
            int64_t ns = run->modeless[kind].ns, kernel_ns = part_of(ns, run->modeless[kind].kernel_share);
            if (modes & MODE_BIT(MODE_KERNEL)) whole += kernel_ns;
            if (modes & MODE_BIT(MODE_USER)) whole += ns - kernel_ns;
        }
    }
    return whole;
}

static void keep_modes_of_metric(struct report *report) {
    unsigned modes = report->metric.modes;
    bool *is_wanted = memory_zeroed(report->buckets.count, sizeof *is_wanted);
    bool was_narrowed = report->is_narrowed;
    VECTOR_EACH (bucket, &report->buckets)
        is_wanted[bucket - report->buckets.items] = (!modes || modes & MODE_BIT(bucket->mode)) &&
                                                    (bucket->amount.value || !bucket->has_estimated_mode);
    report_narrow(report, is_wanted);
    report->is_narrowed = was_narrowed;
    if (modes) report->whole = was_narrowed ? whole_of(report, modes) : report->total.value;
    free(is_wanted);
}

void modes_settle(struct report *report) {
    VECTOR_EACH (run, &report->run_modes)
        estimate(run, &report->profile, (uint32_t)(run - report->run_modes.items) + 1);
    if (!report->metric.modes && !report->options.uses_mode_key) return;
    divide_buckets(report);
    keep_modes_of_metric(report);
}

void mode_times_add(struct mode_times *times, const struct report *report, const struct bucket *bucket) {
    if (!bucket->is_cpu) return;
    int64_t ns = bucket->amount.value;
    if (needs_estimate(bucket) || bucket->has_estimated_mode) times->estimated += ns;
    if (!needs_estimate(bucket)) {
        times->of[bucket->mode] += ns;
        return;
    }
    int64_t kernel_ns = part_of(ns, kernel_share_of(report, bucket));
    times->of[MODE_KERNEL] += kernel_ns;
    times->of[MODE_USER] += ns - kernel_ns;
}

struct mode_times modes_total(const struct report *report) {
    struct mode_times times = {0};
    VECTOR_EACH (bucket, &report->buckets) mode_times_add(&times, report, bucket);
    return times;
}
