#include "query/occupancy.h"

#include "base/memory.h"

#include <math.h>
#include <sys/param.h>

enum {
    MAX_TICKS = 1 << 23, // In a longer run, several count as one.
    REACH_OF_SURPLUS = 4,
    REACH_OF_PIECE = 2,
    MAX_REACH = 4096,
};

// A sample of the fine clock, most likely. Profiles from before it have no modes.
static bool is_brief(const struct report *report, const struct timed_sample *sample,
                     const struct run_row *run) {
    return report->buckets.items[sample->bucket].mode && sample->value < run->tick_ns / 10 * 9;
}

static bool is_sample_of(const struct report *report, const struct timed_sample *sample,
                         const struct run_row *run) {
    const struct bucket *bucket = &report->buckets.items[sample->bucket];
    return bucket->amount.samples && report_run_of(report, bucket->thread_id) == run;
}

// Where in a tick's length the samples gather.
static int64_t find_phase_ns(const struct report *report, const struct run_row *run, int64_t tick_ns) {
    double across = 0, up = 0;
    VECTOR_EACH (sample, &report->timeline) {
        if (!is_sample_of(report, sample, run)) continue;
        double angle = 2 * M_PI * (double)(sample->time_ns % tick_ns) / (double)tick_ns;
        across += cos(angle);
        up += sin(angle);
    }
    return (int64_t)((atan2(up, across) / (2 * M_PI) + 1) * (double)tick_ns) % tick_ns;
}

static int64_t tick_at(const struct occupancy *occupancy, int64_t time_ns) {
    return MIN(MAX((time_ns - occupancy->first_tick_ns + occupancy->tick_ns / 2) / occupancy->tick_ns, 0),
               (int64_t)occupancy->count - 1);
}

static void occupy(struct occupancy *occupancy, int64_t tick, size_t bucket) {
    occupancy->threads[tick]++;
    occupancy->buckets[tick] = bucket;
}

// Takes `count` of the ticks from `first` to before `end`: the emptiest, and of those the latest.
static void spread(struct occupancy *occupancy, int64_t first, int64_t end, int64_t count, size_t bucket) {
    bool is_taken[MAX_REACH];
    for (int64_t tick = first; tick < end; tick++) is_taken[tick - first] = false;
    for (count = MIN(count, end - first); count > 0;) {
        uint32_t least = UINT32_MAX;
        for (int64_t tick = first; tick < end; tick++)
            if (!is_taken[tick - first]) least = MIN(least, occupancy->threads[tick]);
        for (int64_t tick = end - 1; tick >= first && count > 0; tick--) {
            if (is_taken[tick - first] || occupancy->threads[tick] != least) continue;
            is_taken[tick - first] = true;
            occupy(occupancy, tick, bucket);
            count--;
        }
    }
}

static void add_samples(struct occupancy *occupancy, const struct report *report, const struct run_row *run,
                        bool surplus_only) {
    int64_t usual = MAX(run->interval_ns / occupancy->tick_ns, 1), free_from = 0;
    uint32_t thread_id = 0;
    VECTOR_EACH (sample, &report->timeline) {
        if (!is_sample_of(report, sample, run) || is_brief(report, sample, run)) continue;
        if (report_timeline_thread(report, sample->bucket) != thread_id) free_from = 0;
        thread_id = report_timeline_thread(report, sample->bucket);
        int64_t end = tick_at(occupancy, sample->time_ns) + 1, first = MAX(end - usual, free_from);
        int64_t surplus = MIN(sample->value / occupancy->tick_ns - usual, MAX_REACH / REACH_OF_SURPLUS);
        for (int64_t tick = first; !surplus_only && tick < end; tick++)
            occupy(occupancy, tick, sample->bucket);
        if (surplus_only && surplus > 0)
            spread(occupancy, MAX(first - surplus * REACH_OF_SURPLUS, free_from), first, surplus,
                   sample->bucket);
        free_from = end;
    }
}

// The moment that stands for a tick. It wanders, or a loop that is in step would always be met at one point.
static int64_t moment_of(const struct occupancy *occupancy, int64_t tick) {
    double offset = fmod((double)tick * M_SQRT2, 1) - 0.5;
    return occupancy->first_tick_ns + tick * occupancy->tick_ns +
           (int64_t)(offset * (double)occupancy->tick_ns);
}

static void add_brief_samples(struct occupancy *occupancy, const struct report *report,
                              const struct run_row *run) {
    int64_t free_from = 0;
    uint32_t thread_id = 0;
    VECTOR_EACH (sample, &report->timeline) {
        if (!is_sample_of(report, sample, run) || !is_brief(report, sample, run)) continue;
        if (report_timeline_thread(report, sample->bucket) != thread_id) free_from = 0;
        thread_id = report_timeline_thread(report, sample->bucket);
        int64_t start_ns = sample->time_ns - sample->value, last = tick_at(occupancy, sample->time_ns);
        for (int64_t tick = MAX(tick_at(occupancy, start_ns), free_from); tick <= last; tick++) {
            int64_t moment_ns = moment_of(occupancy, tick);
            if (moment_ns <= start_ns || moment_ns > sample->time_ns) continue;
            occupy(occupancy, tick, sample->bucket);
            free_from = tick + 1;
        }
    }
}

// Many pieces are less than a tick, so what one leaves is carried to the next.
static void add_pieces(struct occupancy *occupancy, const struct report *report, const struct run_row *run) {
    int64_t left_ns = occupancy->tick_ns / 2;
    VECTOR_EACH (piece, &report->timeline) {
        const struct bucket *bucket = &report->buckets.items[piece->bucket];
        if (bucket->amount.samples || !bucket->is_spread || report_run_of(report, bucket->thread_id) != run)
            continue;
        left_ns += MAX(piece->value, 0);
        int64_t count = MIN(left_ns / occupancy->tick_ns, MAX_REACH / REACH_OF_PIECE);
        int64_t end = tick_at(occupancy, piece->time_ns) + 1;
        spread(occupancy, MAX(end - count * REACH_OF_PIECE, 0), end, count, piece->bucket);
        left_ns %= occupancy->tick_ns;
    }
}

struct occupancy occupancy_build(const struct report *report, const struct run_row *run) {
    const struct report_options *options = &report->options;
    int64_t from_ns = options->has_period ? MAX(options->from_ns, 0) : 0;
    int64_t to_ns = options->has_period ? MIN(options->to_ns, run->elapsed_ns) : run->elapsed_ns;
    int64_t tick_ns = MAX(run->tick_ns, 1);
    tick_ns *= 1 + MAX(to_ns - from_ns, 0) / tick_ns / MAX_TICKS;
    int64_t first_ns =
        from_ns + (find_phase_ns(report, run, tick_ns) + tick_ns - from_ns % tick_ns) % tick_ns;
    size_t count = first_ns < to_ns ? (size_t)((to_ns - first_ns - 1) / tick_ns) + 1 : 0;
    struct occupancy occupancy = {tick_ns, first_ns, count, memory_zeroed(count, sizeof(uint32_t)),
                                  memory_zeroed(count, sizeof(size_t))};
    if (count) add_samples(&occupancy, report, run, false);
    if (count) add_brief_samples(&occupancy, report, run);
    if (count) add_samples(&occupancy, report, run, true);
    if (count) add_pieces(&occupancy, report, run);
    return occupancy;
}

void occupancy_free(struct occupancy *occupancy) {
    free(occupancy->threads);
    free(occupancy->buckets);
}
