#include "sources/counters/harvest.h"

#include "base/clock.h"
#include "base/memory.h"
#include "sources/counter_events.h"

#include <math.h>
#include <sys/param.h>

#define TOTALS_EVERY_NS (500 * NS_PER_MS)

// A reading visits every thread of the tree. One that is dearer than this may use only a part of a core.
#define CHEAP_READING_NS (500 * NS_PER_US)
enum { READING_BUDGET_PERCENT = 5 };

struct cpu_state {
    struct tier_allowance allowances[TIER_COUNT];
    struct tier_coverage coverage[COUNTER_MAX];
};

struct tally {
    struct reading reading;
    bool is_open;
    int64_t weight; // Of all samples so far.
};

struct pending_sample {
    struct event event;
    struct counter_origin origin;
    enum tier tier;
    bool ends_tier; // No sample: the tier is complete only up to here.
};

struct harvest {
    const struct streams *streams;
    struct cpu_state *cpus;
    struct tally tallies[COUNTER_MAX];
    uint64_t lost_samples, reading_cost_ns, next_reading_ns, next_totals_ns;
    bool is_stopped;

    // Of the round at hand.
    VECTOR(struct pending_sample) pending;
    struct batch *batch;
};

struct harvest *harvest_create(const struct streams *streams) {
    struct harvest *harvest = memory_zeroed(1, sizeof *harvest);
    harvest->streams = streams;
    harvest->cpus = memory_zeroed(streams->rings->cpus.count, sizeof *harvest->cpus);
    for (size_t cpu = 0; cpu < streams->rings->cpus.count; cpu++)
        for (size_t counter = 0; counter < COUNTER_MAX; counter++)
            for (enum tier tier = 0; tier < TIER_COUNT; tier++)
                harvest->cpus[cpu].coverage[counter].is_complete[tier] =
                    streams->all[counter][tier].attributes.sample_period > 0;
    return harvest;
}

void harvest_free(struct harvest *harvest) {
    if (!harvest) return;
    VECTOR_FREE(&harvest->pending);
    free(harvest->cpus);
    free(harvest);
}

static void take_record(const struct perf_record *record, void *context) {
    struct harvest *harvest = context;
    const struct stream *stream = streams_find(harvest->streams, record->id);
    if (!stream || record->header->type != PERF_RECORD_SAMPLE) return;
    struct pending_sample sample = {
        {.type = EVENT_COUNTER_SAMPLE, .tid = record->tid, .time_ns = record->time_ns},
        {stream->counter, record->pid},
        .tier = stream->tier};
    if (perf_record_decode_sample(record, &stream->attributes, harvest->batch, &sample.event.sample))
        VECTOR_PUSH(&harvest->pending, sample);
}

static void pass_over(const struct perf_record *record, void *context) { (void)record, (void)context; }

// Returns how full the ring was, or zero while the tier rests.
static double drain_finer(struct harvest *harvest, size_t cpu, enum tier tier,
                          const struct drain_limits *limits) {
    const struct rings *rings = harvest->streams->rings;
    struct perf_ring *ring = &rings->of_tiers[tier][cpu];
    struct tier_allowance *allowance = &harvest->cpus[cpu].allowances[tier];
    size_t first = harvest->pending.count;
    struct losses losses = {0};
    double fullness =
        perf_ring_drain(ring, limits, &losses, allowance->is_resting ? pass_over : take_record, harvest);

    // The kernel also tells of a loss before the tier's rest with its first sample after it.
    bool has_gap = losses.dropped_samples && allowance->debt > 0;
    if (has_gap) harvest->pending.count = first;
    size_t count = harvest->pending.count - first;
    bool has_overflowed = has_gap || rings_was_full(rings, ring, fullness);
    if (tier_review(allowance, count, has_overflowed, clock_now_ns()) && !harvest->is_stopped)
        streams_switch_tier(harvest->streams, tier, rings->cpus.items[cpu], !allowance->is_resting);
    if (!allowance->is_resting) return fullness;
    uint64_t end_ns = count ? harvest->pending.items[first + count - 1].event.time_ns + 1 : 0;
    VECTOR_PUSH(&harvest->pending, {.event.time_ns = end_ns, .tier = tier, .ends_tier = true});
    return 0;
}

static int by_time(const void *left, const void *right) {
    const struct pending_sample *one = left, *other = right;
    return COMPARE(one->event.time_ns, other->event.time_ns);
}

static double drain_cpu(struct harvest *harvest, size_t cpu, const struct drain_limits *limits) {
    const struct rings *rings = harvest->streams->rings;
    size_t first = harvest->pending.count;
    struct losses losses = {0};
    double fullness =
        perf_ring_drain(&rings->of_tiers[TIER_FREQUENCY][cpu], limits, &losses, take_record, harvest);
    harvest->lost_samples += losses.dropped_samples;
    for (enum tier tier = TIER_FREQUENCY + 1; tier < TIER_COUNT && rings->of_tiers[tier]; tier++)
        fullness = fmax(fullness, drain_finer(harvest, cpu, tier, limits));
    if (harvest->pending.count == first) return fullness;

    qsort(harvest->pending.items + first, harvest->pending.count - first, sizeof *harvest->pending.items,
          by_time);
    struct tier_coverage *coverage = harvest->cpus[cpu].coverage;
    size_t kept = first;
    for (size_t index = first; index < harvest->pending.count; index++) {
        struct pending_sample *pending = &harvest->pending.items[index];
        int64_t *value = &pending->event.sample.value;
        for (size_t counter = 0; pending->ends_tier && counter < COUNTER_MAX; counter++)
            coverage[counter].is_complete[pending->tier] = false;
        if (!pending->ends_tier)
            *value = tier_weigh(&coverage[pending->origin.counter], pending->tier, *value);
        if (*value) harvest->pending.items[kept++] = *pending;
    }
    harvest->pending.count = kept;
    return fullness;
}

static void read_counters(struct harvest *harvest) {
    uint64_t cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    for (size_t counter = 0; counter < harvest->streams->counters->count; counter++) {
        struct tally *tally = &harvest->tallies[counter];
        tally->is_open = streams_read(harvest->streams, counter, &tally->reading);
    }
    cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - cost_ns;

    // One that has only waited for another CPU says nothing of the next.
    cost_ns = harvest->reading_cost_ns =
        MIN(cost_ns, 2 * MAX(harvest->reading_cost_ns, CHEAP_READING_NS / 16));
    harvest->next_reading_ns =
        cost_ns > CHEAP_READING_NS ? clock_now_ns() + cost_ns * 100 / READING_BUDGET_PERCENT : 0;
}

// While the kernel raises a period, a sample reports the next one rather than its own. So the weights run
// ahead of the count, and with a fresh reading they are held to it.
static void add_samples(struct harvest *harvest, bool has_fresh_reading) {
    VECTOR_EACH (pending, &harvest->pending) {
        struct tally *tally = &harvest->tallies[pending->origin.counter];
        struct sample_event *sample = &pending->event.sample;
        sample->value = reading_scale(tally->reading, (uint64_t)sample->value);
        if (has_fresh_reading)
            sample->value =
                MIN(sample->value, reading_scale(tally->reading, tally->reading.value) - tally->weight);
        if (sample->value <= 0) continue;
        tally->weight += sample->value;
        sample->detail = batch_copy(harvest->batch, &pending->origin, sizeof pending->origin);
        sample->detail_size = sizeof pending->origin;
        batch_add(harvest->batch, &pending->event);
    }
}

static void add_totals(struct harvest *harvest, uint64_t time_ns) {
    for (uint32_t counter = 0; counter < harvest->streams->counters->count; counter++) {
        struct reading reading = harvest->tallies[counter].reading;
        struct counter_total total = {counter, reading_scale(reading, reading.value), reading_share(reading),
                                      harvest->lost_samples};
        if (harvest->tallies[counter].is_open)
            batch_add_copy(harvest->batch, &(struct event){.type = EVENT_COUNTER_TOTAL,
                                                           .time_ns = time_ns,
                                                           .detail = {&total, sizeof total}});
    }
    harvest->next_totals_ns = time_ns + TOTALS_EVERY_NS;
}

double harvest_round(struct harvest *harvest, const struct drain_limits *limits, bool is_over,
                     struct batch *batch) {
    const struct rings *rings = harvest->streams->rings;
    bool is_last = limits->now_ns == DRAIN_ALL;
    if ((is_over || is_last) && !harvest->is_stopped) {
        streams_switch_all(harvest->streams, false);
        harvest->is_stopped = true;
    }
    harvest->batch = batch;
    harvest->pending.count = 0;
    double fullness = 0;
    for (size_t cpu = 0; rings->of_tiers[TIER_FREQUENCY] && cpu < rings->cpus.count; cpu++)
        fullness = fmax(fullness, drain_cpu(harvest, cpu, limits));

    if (!harvest->next_totals_ns) harvest->next_totals_ns = clock_now_ns() + TOTALS_EVERY_NS;
    bool are_totals_due = limits->now_ns >= harvest->next_totals_ns;
    bool reads = (are_totals_due || harvest->pending.count) && limits->now_ns >= harvest->next_reading_ns;
    if (reads) read_counters(harvest);
    add_samples(harvest, reads);
    if (reads && are_totals_due) add_totals(harvest, is_last ? clock_now_ns() : limits->now_ns);
    return fullness;
}
