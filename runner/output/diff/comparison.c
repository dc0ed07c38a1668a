// Counts of samples are taken to vary as Poisson's do, which for a timer is an upper bound. The chance of a
// false verdict is shared out among the rows by their size, so that it does not grow with their number.
#include "output/diff/comparison.h"

#include "base/memory.h"
#include "domain/counter.h"
#include "output/diff/counterparts.h"
#include "output/units.h"
#include "output/unreliable.h"
#include "query/flat.h"
#include "query/in_step.h"

#include <math.h>
#include <sys/param.h>

#define FALSE_VERDICT_CHANCE 0.02
#define CHANCE_FOR_WHOLE 0.005
#define MIN_SHARE_OF_WHOLE 0.01
#define MAX_DEVIATIONS 10.0
#define HEAP_MIN_SHARE                                                                                       \
    0.01 // Sizes do not vary with the machine's speed, only with names, hashes and the like.
#define HEAP_MIN_SHARE_OF_WHOLE 0.0001
#define MAX_BLOCK_IN_DEVIATIONS 5

struct judging {
    const struct report *report;
    int64_t intervals_ns[SIDE_COUNT];
    bool is_below_tick; // Then samples that still come from ticks weigh far more than the interval.
    double min_share, least_noise;
    double variance_of_peak; // Chance also picks the moment of a peak, and so what else is live then.
};

// How many standard deviations a normal variable exceeds, either way, with this chance.
static double deviations_for(double chance) {
    double low = 0, high = MAX_DEVIATIONS;
    while (high - low > 0.001) *(erfc((low + high) / 2 / M_SQRT2) > chance ? &low : &high) = (low + high) / 2;
    return high;
}

static double size_of(const struct change *change) {
    return fabs((double)change->self[BEFORE].value) + fabs((double)change->self[AFTER].value);
}

// If nothing has changed, either side expects the mean time, whatever its interval.
static double variance_of_time(const struct judging *judging, const struct change *change) {
    double variance = 0;
    for (enum side side = BEFORE; side < SIDE_COUNT; side++) {
        struct amount amount = change->self[side];
        int64_t sample_ns = amount.samples && change->group ? amount.value / amount.samples : 0;
        variance += size_of(change) / 2 * (double)MAX(judging->intervals_ns[side], sample_ns);
    }
    return judging->is_below_tick && change->group ? fmax(variance, change->squares) : variance;
}

// Other metrics have no interval, and their samples may differ widely. The variance of a Poisson number of
// values is the sum of their squares.
static void judge(const struct judging *judging, struct change *change, double chance) {
    double variance =
        metric_is_duration(&judging->report->metric) ? variance_of_time(judging, change) : change->squares;
    if (change->group) variance = fmax(variance, judging->variance_of_peak);
    double noise = fmax(fmax(deviations_for(chance) * sqrt(variance), 2 * change->chance_block),
                        judging->min_share * fabs((double)change->self[BEFORE].value));
    noise = fmax(noise, judging->least_noise);
    change->noise = (int64_t)MIN(noise, (double)PROFILE_MAX_NS);
    if (labs(change_growth(change)) > change->noise)
        change->verdict = change_growth(change) > 0 ? VERDICT_MORE : VERDICT_LESS;
}

// Whether the change is within what samples in step with the tick may have added or missed.
static bool may_be_artefact(const struct change *change) {
    enum side larger = change_growth(change) > 0 ? AFTER : BEFORE, smaller = larger == AFTER ? BEFORE : AFTER;
    int64_t doubtful = change->self[larger].in_step;
    if (change->self[smaller].value < change->self[larger].value / 2) doubtful += change->missable[larger];
    return labs(change_growth(change)) - doubtful <= change->noise;
}

// For a row that has only a part of its threads' time.
static void apply_doubts(struct change *change) {
    for (enum side side = BEFORE; side < SIDE_COUNT; side++)
        if (change->estimated[side] && !change->self[side].samples) change->doubt = DOUBT_ESTIMATED;
    if (in_step_is_notable(change->self[BEFORE]) || in_step_is_notable(change->self[AFTER]) ||
        (change->verdict && may_be_artefact(change)))
        change->doubt = DOUBT_IN_STEP;
    if (change->doubt) change->verdict = VERDICT_NONE;
}

// Equal for the two sides of a row.
static struct map_key key_of(const struct matching *matching, uint32_t context, uint32_t code) {
    if (code) return MAP_KEY(code, 0);
    uint32_t thread_id = matching->groups.members.items[context].thread_id;
    return map_key_of_string(0, report_program_of(matching->report, thread_id)->name);
}

static bool is_of_counter(const struct report *report) {
    return report->metric.unit == METRIC_EVENTS &&
           counter_find(report->metric.parts[0], &(struct counter){0});
}

// A block that was nearly sure to be kept has little variance, but the other side may lack all of it.
// What is on a label is what the samples happened to leave of the exact total.
static void add_variance(struct change *change, const struct bucket *bucket) {
    struct amount amount = bucket->amount;
    double block = fabs((double)amount.value) / (double)MAX(labs(amount.samples), 1);
    amount.variance = fmax(amount.variance, 0); // A period may have only what takes a variance back.
    change->squares += amount.variance + pow((double)bucket->clock_value, 2);
    change->chance_block =
        fmax(change->chance_block, fmin(block, MAX_BLOCK_IN_DEVIATIONS * sqrt(amount.variance)));
}

// Its samples are taken to be alike. What a counter has on a label is what its samples happened to leave.
static void add_bucket(struct change *change, const struct report *report, const struct bucket *bucket,
                       int64_t counterpart_ns) {
    enum side side = matching_side_of(report, bucket->thread_id);
    if (report->metric.is_of_heap)
        add_variance(change, bucket);
    else if (bucket->amount.samples)
        change->squares += pow((double)bucket->amount.value, 2) / (double)labs(bucket->amount.samples);
    else if (is_of_counter(report))
        change->squares += pow((double)bucket->amount.value, 2);
    if (bucket->is_estimate) change->estimated[side] += bucket->amount.value;
    if (bucket->is_cpu && counterpart_ns > change->missable[side])
        change->missable[side] = MIN(change->missable[side] + bucket->amount.value, counterpart_ns);
}

// `numbers` has each change's index plus one.
static void add_buckets(struct comparison *comparison, const struct map *numbers) {
    const struct groups *groups = &comparison->matching.groups;
    const struct report *report = groups->report;
    int64_t *counterparts_ns = counterparts_find_in_step_ns(report);
    for (size_t index = 0; index < report->buckets.count; index++) {
        const struct bucket *bucket = &report->buckets.items[index];
        uint32_t code =
            groups->of_frames ? groups_of_frame(groups, report_leaf(report, bucket->stack_id)) : 0;
        size_t number = map_get(numbers, key_of(&comparison->matching, groups->of_buckets[index], code));
        if (!number || number > comparison->changes.count) continue;
        add_bucket(&comparison->changes.items[number - 1], report, bucket,
                   counterparts_ns[bucket->thread_id]);
        add_bucket(&comparison->whole, report, bucket, counterparts_ns[bucket->thread_id]);
    }
    free(counterparts_ns);
}

static void pair_rows(struct comparison *comparison) {
    const struct matching *matching = &comparison->matching;
    flat_list rows = flat_build(&matching->groups);
    struct map numbers = {0};
    VECTOR_EACH (row, &rows) {
        struct map_key key = key_of(matching, row->context, row->code);
        size_t number = map_get(&numbers, key);
        if (!number || number > comparison->changes.count) {
            VECTOR_PUSH(&comparison->changes, {.group = row->code ? row->code : row->context});
            map_put(&numbers, key, number = comparison->changes.count);
        }
        enum side side =
            matching_side_of(matching->report, matching->groups.members.items[row->context].thread_id);
        comparison->changes.items[number - 1].self[side] = row->self;
        comparison->changes.items[number - 1].total[side] = row->total.value;
        amount_add(&comparison->whole.self[side], row->self);
        comparison->whole.total[side] += row->self.value;
    }
    add_buckets(comparison, &numbers);
    map_free(&numbers);
    VECTOR_FREE(&rows);
}

static int compare_changes(const void *left_item, const void *right_item) {
    const struct change *left = left_item, *right = right_item;
    if (!left->verdict != !right->verdict) return left->verdict ? -1 : 1;
    int order = COMPARE(labs(change_growth(right)), labs(change_growth(left)));
    if (!order) order = COMPARE(right->self[AFTER].value, left->self[AFTER].value);
    return order ? order : COMPARE(left->group, right->group);
}

// The hooks count each thread's bytes and calls, whichever blocks they keep.
static bool is_counted_exactly(const struct request *request) {
    const struct chosen_metric *metric = &request->report->metric;
    return metric->is_of_heap && !request->report->is_narrowed &&
           (metric_is(metric, METRIC_NAME_ALLOCATED) || metric_is(metric, METRIC_NAME_ALLOCATIONS));
}

void comparison_build(struct comparison *comparison, const struct request *request, enum key key,
                      double min_share) {
    const struct report *report = request->report;
    *comparison = (struct comparison){.unit = report->metric.unit};
    matching_build(&comparison->matching, report, key);
    pair_rows(comparison);
    struct judging judging = {report, .min_share = min_share};
    PROFILE_EACH (run, &report->profile, runs) {
        int64_t *interval_ns = &judging.intervals_ns[run->id > report->runs_of_first_path];
        *interval_ns = MAX(*interval_ns, run->interval_ns);
        judging.is_below_tick |= run->interval_ns < run->tick_ns;
    }
    // The kernel has counted that whole one event at a time.
    if (is_of_counter(report) && !report->is_narrowed)
        comparison->whole.squares = size_of(&comparison->whole);
    if (report->metric.is_of_heap) {
        judging.min_share = fmin(min_share, HEAP_MIN_SHARE);
        judging.least_noise =
            fmin(min_share, HEAP_MIN_SHARE_OF_WHOLE) * fabs((double)comparison->whole.self[BEFORE].value);
    }
    if (report->metric.is_peak) judging.variance_of_peak = comparison->whole.squares;
    if (is_counted_exactly(request)) comparison->whole.squares = comparison->whole.chance_block = 0;
    judge(&judging, &comparison->whole, CHANCE_FOR_WHOLE);
    if (!unreliable_spares(request, 0)) apply_doubts(&comparison->whole);
    double size_of_all = 0;
    VECTOR_EACH (change, &comparison->changes) size_of_all += size_of(change);
    VECTOR_EACH (change, &comparison->changes) {
        judge(&judging, change, FALSE_VERDICT_CHANCE * size_of(change) / fmax(size_of_all, 1));
        if (!unreliable_spares(request, key)) apply_doubts(change);
    }
    VECTOR_SORT(&comparison->changes, compare_changes);
}

void comparison_free(struct comparison *comparison) {
    matching_free(&comparison->matching);
    VECTOR_FREE(&comparison->changes);
}

const char *change_verdict(const struct comparison *comparison, const struct change *change) {
    const struct unit *unit = unit_of(comparison->unit);
    return change->verdict == VERDICT_MORE ? unit->more : change->verdict == VERDICT_LESS ? unit->less : "";
}

bool comparison_exceeds(const struct comparison *comparison, const struct change *change, double share) {
    double growth = (double)change_growth(change);
    return change->verdict == VERDICT_MORE && growth > share * (double)change->self[BEFORE].value &&
           growth >= MIN(share, MIN_SHARE_OF_WHOLE) * (double)comparison->whole.self[BEFORE].value;
}

char *change_describe(const struct comparison *comparison, const struct change *change) {
    enum metric_unit unit = comparison->unit;
    int64_t before = change->self[BEFORE].value, growth = change_growth(change);
    return memory_format("%s before, %s after: %s (%s%s), %s", unit_text(unit, before).text,
                         unit_text(unit, change->self[AFTER].value).text, unit_change(unit, growth).text,
                         !before      ? ""
                         : growth < 0 ? "-"
                                      : "+",
                         before ? text_percent(labs(growth), labs(before)).text : "new",
                         change->verdict ? change_verdict(comparison, change)
                         : change->doubt ? "no verdict"
                                         : "within noise");
}
