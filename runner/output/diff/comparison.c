// Counts of samples are taken to vary as Poisson's do, which for a timer is an upper bound. The chance of a
// false verdict is shared out among the rows by their time, so that it does not grow with their number.
#include "output/diff/comparison.h"

#include "base/memory.h"
#include "base/text.h"
#include "query/flat.h"

#include <math.h>
#include <sys/param.h>

#define FALSE_VERDICT_CHANCE 0.02
#define CHANCE_FOR_WHOLE 0.005
#define MIN_SHARE_OF_WHOLE 0.01
#define MAX_DEVIATIONS 10.0

// How many standard deviations a normal variable exceeds, either way, with this chance.
static double deviations_for(double chance) {
    double low = 0, high = MAX_DEVIATIONS;
    while (high - low > 0.001) *(erfc((low + high) / 2 / M_SQRT2) > chance ? &low : &high) = (low + high) / 2;
    return high;
}

static void judge(struct change *change, const int64_t *intervals_ns, double chance, double min_share) {
    double variance = 0;
    for (enum side side = BEFORE; side < SIDE_COUNT; side++) {
        struct amount amount = change->self[side];
        // If nothing has changed, either side expects the mean time, whatever its interval.
        double expected_ns = ((double)change->self[BEFORE].ns + (double)change->self[AFTER].ns) / 2;
        int64_t weight_ns =
            MAX(intervals_ns[side], amount.samples && change->group ? amount.ns / amount.samples : 0);
        variance += expected_ns * (double)weight_ns;
    }
    double noise_ns =
        MAX(deviations_for(chance) * sqrt(variance), min_share * (double)change->self[BEFORE].ns);
    change->noise_ns = (int64_t)MIN(noise_ns, (double)PROFILE_MAX_NS);
    if (labs(change_ns(change)) > change->noise_ns)
        change->verdict = change_ns(change) > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
}

static void pair_rows(struct comparison *comparison) {
    const struct matching *matching = &comparison->matching;
    flat_list rows = flat_build(&matching->groups);
    struct map numbers = {0};
    VECTOR_EACH (row, &rows) {
        uint32_t thread_id = matching->groups.members.items[row->context].thread_id;
        struct map_key key = row->code
                                 ? MAP_KEY(row->code, 0)
                                 : map_key_of_string(0, report_program_of(matching->report, thread_id)->name);
        size_t number = map_get(&numbers, key);
        if (!number || number > comparison->changes.count) {
            VECTOR_PUSH(&comparison->changes, {.group = row->code ? row->code : row->context});
            map_put(&numbers, key, number = comparison->changes.count);
        }
        enum side side = matching_side_of(matching->report, thread_id);
        comparison->changes.items[number - 1].self[side] = row->self;
        comparison->changes.items[number - 1].total_ns[side] = row->total.ns;
        amount_add(&comparison->whole.self[side], row->self);
        comparison->whole.total_ns[side] += row->self.ns;
    }
    map_free(&numbers);
    VECTOR_FREE(&rows);
}

static int compare_changes(const void *left_item, const void *right_item) {
    const struct change *left = left_item, *right = right_item;
    if (!left->verdict != !right->verdict) return left->verdict ? -1 : 1;
    int order = COMPARE(labs(change_ns(right)), labs(change_ns(left)));
    if (!order) order = COMPARE(right->self[AFTER].ns, left->self[AFTER].ns);
    return order ? order : COMPARE(left->group, right->group);
}

void comparison_build(struct comparison *comparison, const struct report *report, enum key key,
                      double min_share) {
    *comparison = (struct comparison){0};
    matching_build(&comparison->matching, report, key);
    pair_rows(comparison);
    int64_t intervals_ns[SIDE_COUNT] = {0};
    PROFILE_EACH (run, &report->profile, runs) {
        int64_t *interval_ns = &intervals_ns[run->id > report->runs_of_first_path];
        *interval_ns = MAX(*interval_ns, run->interval_ns);
    }
    judge(&comparison->whole, intervals_ns, CHANCE_FOR_WHOLE, min_share);
    VECTOR_EACH (change, &comparison->changes) {
        double share = (double)(change->self[BEFORE].ns + change->self[AFTER].ns) / (double)report->total.ns;
        judge(change, intervals_ns, FALSE_VERDICT_CHANCE * share, min_share);
    }
    VECTOR_SORT(&comparison->changes, compare_changes);
}

void comparison_free(struct comparison *comparison) {
    matching_free(&comparison->matching);
    VECTOR_FREE(&comparison->changes);
}

const char *change_verdict(const struct change *change) {
    return change->verdict == VERDICT_SLOWER ? "slower" : change->verdict == VERDICT_FASTER ? "faster" : "";
}

bool comparison_exceeds(const struct comparison *comparison, const struct change *change, double share) {
    double growth_ns = (double)change_ns(change);
    return change->verdict == VERDICT_SLOWER && growth_ns > share * (double)change->self[BEFORE].ns &&
           growth_ns >= MIN(share, MIN_SHARE_OF_WHOLE) * (double)comparison->whole.self[BEFORE].ns;
}

char *change_describe(const struct change *change) {
    int64_t before_ns = change->self[BEFORE].ns, size_ns = labs(change_ns(change));
    const char *sign = change_ns(change) < 0 ? "-" : "+";
    return memory_format("%s before, %s after: %s%s (%s%s), %s", text_duration(before_ns).text,
                         text_duration(change->self[AFTER].ns).text, sign, text_duration(size_ns).text,
                         before_ns ? sign : "", before_ns ? text_percent(size_ns, before_ns).text : "new",
                         change->verdict ? change_verdict(change) : "within noise");
}
