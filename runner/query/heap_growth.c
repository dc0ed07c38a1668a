// What counts is the floor: at each time, the least that is held from then on. Churn and sawteeth do not
// raise it. It is followed for each site, since a leak may be small beside the rest, and for the process,
// since one site may only be taking over from another.
#include "query/heap_growth.h"

#include "base/clock.h"
#include "base/memory.h"

#include <sys/param.h>

#define MIN_BYTES (1 << 20)
#define MIN_SITE_BYTES (1 << 16)
#define MIN_SHARE_OF_PEAK 0.02
#define MIN_DEVIATIONS 3 // Of the sampling.
#define MIN_LIFE_NS (300 * NS_PER_MS)
#define MIN_SHARE_OF_RUN 0.25                      // The steps of a build all grow until they exit...
#define LONG_LIFE_NS (30 * (int64_t)NS_PER_SECOND) // ...but this is long in any run.

#define EDGE_SHARE 0.05 // Growth starts once this part of it has come, and is over when this part is left.
#define MIN_SHARE_OF_LIFE 0.4
#define MAX_TAIL_SHARE 0.12
#define MAX_TAIL_IN_GAPS 2.2 // An array that doubles waits twice as long for each step as for the last.
#define MAX_REGROWTH_SHARE 0.1

enum { SLICES = 64, MIN_RISES = 4, MAX_TEARDOWN_SLICES = SLICES * 2 / 5 };

// The heap of a site or a process, in equal slices of the process's life.
struct series {
    int64_t lows[SLICES], highs[SLICES], level;
    double variance, most_variance;
    int slice; // The last that is filled in.
};

struct life {
    int64_t start_ns, slice_ns; // Zero for a process that is passed over.
    struct series *whole;
};

struct site_series {
    uint32_t process_id, site;
    struct series *series;
};

struct search {
    const struct report *report;
    const struct heap_sites *sites;
    struct life *lives; // By process id.
    VECTOR(struct site_series) of_sites;
};

// From one slice's floor to another's.
struct rise {
    int first, last;
    int64_t bytes;
};

static void series_advance(struct series *series, int slice) {
    while (series->slice < slice)
        series->slice++, series->lows[series->slice] = series->highs[series->slice] = series->level;
}

static void series_add(struct series *series, const struct life *life, const struct heap_change *change) {
    series_advance(series, (int)MIN(MAX(change->time_ns - life->start_ns, 0) / life->slice_ns, SLICES - 1));
    series->level += change->amount.value;
    series->variance += change->amount.variance;
}

// Only between instants, since the changes of one come in any order.
static void series_observe(struct series *series, bool is_before_start) {
    int slice = series->slice;
    series->lows[slice] = is_before_start ? series->level : MIN(series->lows[slice], series->level);
    series->highs[slice] = is_before_start ? series->level : MAX(series->highs[slice], series->level);
    series->most_variance = fmax(series->most_variance, series->variance);
}

static int64_t highest_before(const int64_t *values, int end) {
    int64_t highest = 0;
    for (int slice = 0; slice < end; slice++) highest = MAX(highest, values[slice]);
    return highest;
}

static void find_floors(const struct series *series, int last, int64_t *floors) {
    floors[last] = series->lows[last];
    for (int slice = last; slice-- > 0;) floors[slice] = MIN(series->lows[slice], floors[slice + 1]);
}

// After the last of it has come, there may be a pause only as long as those before. One alone is no rhythm.
static bool rises_to_the_end(const int64_t *floors, int base, struct rise rise) {
    int64_t edge = (int64_t)(EDGE_SHARE * (double)rise.bytes);
    int longest_gap = 0, second_gap = 0;
    int rises = 0, last_rise = base, over = rise.last, length = rise.last - rise.first;
    while (over > rise.first && floors[over - 1] >= floors[rise.last] - edge) over--;
    for (int slice = base + 1; slice <= over; slice++) {
        if (floors[slice] == floors[slice - 1]) continue;
        int gap = last_rise >= rise.first ? slice - last_rise : 0;
        second_gap = MAX(second_gap, MIN(gap, longest_gap));
        longest_gap = MAX(longest_gap, gap);
        last_rise = slice;
        rises++;
    }
    double usual_gap = fmin(longest_gap, MAX_TAIL_IN_GAPS * second_gap);
    bool is_spread = floors[rise.last] - floors[rise.first + length / 3] >= rise.bytes / 3;
    return is_spread && rises >= MIN_RISES &&
           rise.last - over <= fmax(MAX_TAIL_SHARE * length, MAX_TAIL_IN_GAPS * usual_gap);
}

// What comes before the slice `base` may be a start-up of any size.
static struct rise find_rise_from(const struct series *series, const int64_t *floors, int base, int last) {
    int64_t edge = (int64_t)(EDGE_SHARE * (double)(floors[last] - floors[base]));
    struct rise rise = {base, last, 0};
    while (rise.first + 1 < last && floors[rise.first + 1] <= floors[base] + edge) rise.first++;
    rise.bytes = floors[last] - floors[rise.first];
    bool is_new_high = floors[last] - highest_before(series->highs, rise.first) >= rise.bytes / 2;
    bool is_steady = rise.bytes >= MIN_BYTES && is_new_high &&
                     last - rise.first >= MIN_SHARE_OF_LIFE * last &&
                     (double)rise.bytes >= MIN_DEVIATIONS * sqrt(series->most_variance) &&
                     rises_to_the_end(floors, base, rise);
    return is_steady ? rise : (struct rise){0};
}

static struct rise find_rise_until(const struct series *series, int last) {
    int64_t floors[SLICES];
    find_floors(series, last, floors);
    const int bases[] = {1, last / 4, last / 2};
    struct rise rise = {0};
    for (size_t index = 0; index < COUNT_OF(bases) && !rise.bytes; index++)
        rise = find_rise_from(series, floors, bases[index], last);
    return rise;
}

// The slice after which most of the heap was taken down for good; or zero.
static int find_teardown(const struct series *series) {
    int top = 0;
    for (int slice = 1; slice < SLICES; slice++)
        if (series->lows[slice] >= series->lows[top]) top = slice;
    if (top < SLICES - MAX_TEARDOWN_SLICES || series->level > series->lows[top] / 2) return 0;
    int64_t lowest = series->highs[top];
    for (int slice = top + 2; slice < SLICES; slice++) {
        lowest = MIN(lowest, series->lows[slice - 1]);
        if ((double)(series->lows[slice] - lowest) > MAX_REGROWTH_SHARE * (double)series->lows[top]) return 0;
    }
    return top;
}

static struct rise find_rise(const struct series *series) {
    int teardown = find_teardown(series);
    return find_rise_until(series, teardown ? teardown : SLICES - 1);
}

static int64_t rise_of(const struct series *series, struct rise period) {
    int64_t floors[SLICES];
    find_floors(series, period.last, floors);
    return floors[period.last] - floors[period.first];
}

static const struct process_row *process_of(const struct report *report, const struct heap_change *change) {
    return report_process_of(report, report->heap.buckets.items[change->bucket].thread_id);
}

// It begins with the first block, since collection may have started late.
static void find_lives(struct search *search) {
    const struct report *report = search->report;
    const struct report_options *options = &report->options;
    size_t count = report->heap.changes[HEAP_LEAKED].count;
    int64_t last_change_ns = count ? report->heap.changes[HEAP_LEAKED].items[count - 1].time_ns : 0;
    bool *is_seen = memory_zeroed(report->profile.processes.count + 1, sizeof *is_seen);
    int64_t from_ns = options->has_period ? MAX(options->from_ns, 0) : 0,
            to_ns = options->has_period ? options->to_ns : INT64_MAX;
    VECTOR_EACH (change, &report->heap.changes[HEAP_LEAKED]) {
        const struct process_row *process = process_of(report, change);
        if (is_seen[process->id]) continue;
        is_seen[process->id] = true;
        int64_t run_end_ns = MIN(PROFILE_ROW(&report->profile, runs, process->run_id)->elapsed_ns, to_ns);
        if (report->ends_early) run_end_ns = MIN(run_end_ns, last_change_ns);
        int64_t end_ns = report_end_of(report, process), start_ns = MAX(change->time_ns, from_ns);
        int64_t life_ns = (end_ns == ROW_UNKNOWN ? run_end_ns : MIN(end_ns, run_end_ns)) - start_ns;
        bool is_long = life_ns >= LONG_LIFE_NS || report->is_narrowed ||
                       (double)life_ns >= MIN_SHARE_OF_RUN * (double)(run_end_ns - from_ns);
        if (life_ns >= MIN_LIFE_NS && is_long)
            search->lives[process->id] =
                (struct life){start_ns, life_ns / SLICES, memory_zeroed(1, sizeof(struct series))};
    }
    free(is_seen);
}

// A site that has never taken much gets no series.
static void choose_sites(struct search *search, struct map *of_sites) {
    const struct report *report = search->report;
    struct map sums = {0};
    VECTOR_EACH (change, &report->heap.changes[HEAP_LEAKED]) {
        uint32_t process_id = process_of(report, change)->id,
                 site = search->sites->of_buckets[change->bucket];
        struct map_key key = MAP_KEY(process_id, site);
        if (!search->lives[process_id].whole || change->amount.value <= 0 ||
            report->heap.buckets.items[change->bucket].is_left_out || map_get_pointer(of_sites, key))
            continue;
        map_put(&sums, key, map_get(&sums, key) + (uint64_t)change->amount.value);
        if (map_get(&sums, key) < MIN_SITE_BYTES) continue;
        struct series *series = memory_zeroed(1, sizeof *series);
        VECTOR_PUSH(&search->of_sites, {process_id, site, series});
        map_put_pointer(of_sites, key, series);
    }
    map_free(&sums);
}

static void fill_series(struct search *search) {
    const struct report *report = search->report;
    struct map of_sites = {0};
    choose_sites(search, &of_sites);
    struct touched {
        struct series *series;
        bool is_before_start;
    };
    VECTOR(struct touched) touched = {0};
    const struct heap_change *end =
        report->heap.changes[HEAP_LEAKED].items + report->heap.changes[HEAP_LEAKED].count;
    VECTOR_EACH (change, &report->heap.changes[HEAP_LEAKED]) {
        uint32_t process_id = process_of(report, change)->id;
        const struct life *life = &search->lives[process_id];
        struct series *both[] = {
            life->whole,
            map_get_pointer(&of_sites, MAP_KEY(process_id, search->sites->of_buckets[change->bucket]))};
        for (size_t index = 0; index < 2; index++) {
            if (!both[index] || report->heap.buckets.items[change->bucket].is_left_out) continue;
            series_add(both[index], life, change);
            VECTOR_PUSH(&touched, {both[index], change->time_ns <= life->start_ns});
        }
        if (change + 1 < end && change[1].time_ns == change->time_ns) continue;
        VECTOR_EACH (each, &touched) series_observe(each->series, each->is_before_start);
        touched.count = 0;
    }
    VECTOR_EACH (each, &search->of_sites) {
        series_advance(each->series, SLICES - 1);
        series_advance(search->lives[each->process_id].whole, SLICES - 1);
    }
    VECTOR_FREE(&touched);
    map_free(&of_sites);
}

static struct heap_growth growth_of(const struct search *search, const struct site_series *candidate,
                                    struct rise rise) {
    const struct life *life = &search->lives[candidate->process_id];
    bool is_notable =
        (double)rise.bytes >= MIN_SHARE_OF_PEAK * (double)highest_before(life->whole->lows, SLICES);
    if (!rise.bytes || !is_notable) return (struct heap_growth){0};
    return (struct heap_growth){&search->sites->list.items[candidate->site],
                                PROFILE_ROW(&search->report->profile, processes, candidate->process_id),
                                (rise.last - rise.first) * life->slice_ns,
                                rise.bytes,
                                rise_of(candidate->series, rise),
                                candidate->series->level < candidate->series->lows[rise.last] / 2};
}

// A site that grows by itself says more than one that has only the largest part in its process's growth.
static struct heap_growth find_largest(const struct search *search) {
    struct heap_growth of_site = {0}, of_process = {0};
    VECTOR_EACH (candidate, &search->of_sites) {
        const struct series *whole = search->lives[candidate->process_id].whole;
        struct rise rise = find_rise(candidate->series);
        struct heap_growth found = growth_of(search, candidate, rise);
        if (found.bytes > of_site.bytes && rise_of(whole, rise) >= rise.bytes / 2) of_site = found;
        found = growth_of(search, candidate, find_rise(whole));
        if (found.site_bytes > 0 &&
            (found.bytes != of_process.bytes ? found.bytes > of_process.bytes
                                             : found.site_bytes > of_process.site_bytes))
            of_process = found;
    }
    return of_site.bytes >= of_process.bytes / 3 ? of_site : of_process;
}

struct heap_growth heap_growth_find(const struct report *report, const struct heap_sites *sites) {
    struct search search = {report, sites,
                            .lives = memory_zeroed(report->profile.processes.count + 1, sizeof(struct life))};
    find_lives(&search);
    fill_series(&search);
    struct heap_growth growth = find_largest(&search);
    VECTOR_EACH (each, &search.of_sites) free(each->series);
    VECTOR_FREE(&search.of_sites);
    PROFILE_EACH (process, &report->profile, processes) free(search.lives[process->id].whole);
    free(search.lives);
    return growth;
}
