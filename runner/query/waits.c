#include "query/waits.h"

#include "query/runtime_locks.h"

#include <sys/param.h>

enum { MAX_MOMENTS_OF_WAIT = 500 };

struct wait {
    uint32_t thread_id, stack_id, scope_id, lock_id;
    enum wait_kind kind;
    int64_t start_ns, end_ns, count, weight_ns, elapsed_ns, longest_ns;
};

static int64_t part_of(int64_t amount, double share) {
    return share < 1 ? (int64_t)((double)amount * share) : amount;
}

// A row's time is taken to lie evenly between its ends. False where none is in the period.
static bool clip(const struct report_options *options, struct wait *wait) {
    if (!options->has_period) return true;
    int64_t start_ns = MAX(wait->start_ns, options->from_ns), end_ns = MIN(wait->end_ns, options->to_ns);
    if (wait->start_ns == wait->end_ns) return start_ns == end_ns && end_ns < options->to_ns;
    if (start_ns >= end_ns) return false;
    double share = (double)(end_ns - start_ns) / (double)(wait->end_ns - wait->start_ns);
    wait->start_ns = start_ns;
    wait->end_ns = end_ns;
    wait->count = MAX(part_of(wait->count, share), MIN(wait->count, 1));
    wait->weight_ns = part_of(wait->weight_ns, share);
    wait->elapsed_ns = part_of(wait->elapsed_ns, share);
    wait->longest_ns = MIN(wait->longest_ns, wait->elapsed_ns);
    return true;
}

static int64_t time_in(enum metric_choice metric, const struct wait *wait) {
    if (metric == METRIC_LOCKS) return wait->lock_id ? wait->elapsed_ns : 0;
    return metric == METRIC_CPU ? 0 : wait->weight_ns;
}

static size_t tally_for(struct report *report, struct map *tallies, const struct wait *wait) {
    const uint32_t parts[] = {wait->thread_id, wait->stack_id, wait->scope_id, wait->lock_id, wait->kind};
    struct map_key key = map_key_of_bytes(0, parts, sizeof parts);
    if (!map_get(tallies, key)) {
        VECTOR_PUSH(&report->tallies, {.thread_id = wait->thread_id,
                                       .stack_id = wait->stack_id,
                                       .scope_id = wait->scope_id,
                                       .lock_id = wait->lock_id,
                                       .is_wait = true,
                                       .wait_kind = (uint8_t)wait->kind});
        map_put(tallies, key, report->tallies.count);
    }
    return map_get(tallies, key) - 1;
}

// A long wait comes in pieces, so that any period of a timeline has its part.
static void add_moments(struct report *report, const struct run_row *run, const struct wait *wait, int64_t ns,
                        size_t tally) {
    int64_t piece_ns = MAX(MAX(run->interval_ns, run->elapsed_ns / MAX_MOMENTS_OF_WAIT), 1);
    int64_t count = MIN(MAX(ns / piece_ns, 1), MAX_MOMENTS_OF_WAIT),
            step_ns = (wait->end_ns - wait->start_ns) / count;
    for (int64_t left = count - 1; left >= 0; left--)
        VECTOR_PUSH(&report->moments,
                    {wait->end_ns - left * step_ns, ns / count + (left ? 0 : ns % count), tally});
}

static void add_to_totals(struct report *report, const struct wait *wait) {
    struct wait_totals *totals = &report->waits;
    *(wait_is_contention(wait->kind) ? &totals->contention_ns : &totals->of_kinds[wait->kind]) +=
        wait_is_contention(wait->kind) ? wait->elapsed_ns : wait->weight_ns;
    if (!wait_is_contention(wait->kind) || !wait->lock_id) return;
    while (totals->of_locks.count <= wait->lock_id) VECTOR_PUSH(&totals->of_locks, 0);
    totals->of_locks.items[wait->lock_id] += wait->elapsed_ns;
}

static bool is_for_runtime_lock(struct report *report, const struct wait *wait) {
    if (wait->kind != WAIT_CONDITION && wait->kind != WAIT_SEMAPHORE) return false;
    struct map_key key = MAP_KEY(wait->stack_id, 0);
    if (!map_get(&report->waits.verdicts, key))
        map_put(&report->waits.verdicts, key, 1 + runtime_locks_is_wanted_at(report, wait->stack_id));
    return map_get(&report->waits.verdicts, key) > 1;
}

void waits_add(struct report *report, struct map *tallies, const struct sample_row *sample) {
    const struct wait_row *given = sample->wait;
    const struct report_options *options = &report->options;
    struct wait wait = {sample->thread_id, sample->stack_id, sample->scope_id,
                        given->lock_id,    given->kind,      sample->time_ns - sample->duration_ns,
                        sample->time_ns,   given->count,     sample->value,
                        given->elapsed_ns, given->longest_ns};
    if (is_for_runtime_lock(report, &wait)) wait.kind = WAIT_RUNTIME_LOCK;
    add_to_totals(report, &wait);
    if (wait.kind != WAIT_HOLD) report->whole_ns += time_in(options->metric, &wait);
    if (!clip(options, &wait)) return;
    if (options->keeps_states && given->kind < WAIT_READY && wait.weight_ns)
        VECTOR_PUSH(&report->states,
                    {wait.thread_id, wait_is_contention(wait.kind) ? STATE_CONTENDING : STATE_WAITING,
                     wait.start_ns, wait.end_ns, wait.weight_ns});
    int64_t ns = time_in(options->metric, &wait);
    if (!ns) return;

    // A wait is timed, not sampled: a long one is as sure as that many samples.
    const struct run_row *run = report_run_of(report, wait.thread_id);
    bool is_label = wait.kind == WAIT_READY || wait.kind == WAIT_UNOBSERVED;
    struct amount amount = {ns, is_label ? 0 : MAX(ns / MAX(run->interval_ns, 1), 1)};
    size_t index = tally_for(report, tallies, &wait);
    struct tally *tally = &report->tallies.items[index];
    amount_add(&tally->amount, amount);
    amount_add(&report->total, amount);
    tally->wait_count += wait.count;
    tally->longest_ns = MAX(tally->longest_ns, wait.longest_ns);
    if (options->keeps_moments) add_moments(report, run, &wait, ns, index);
}

bool waits_are_known(const struct report *report) {
    PROFILE_EACH (run, &report->profile, runs)
        if (!(run->analyses & ANALYSIS_THREADING)) return false;
    return true;
}

const char *waits_kind_name(enum wait_kind kind) {
    static const char *const names[WAIT_KIND_COUNT] = {[WAIT_MUTEX] = "mutex",
                                                       [WAIT_RWLOCK] = "rwlock",
                                                       [WAIT_SPIN_LOCK] = "spin lock",
                                                       [WAIT_FUTEX_LOCK] = "futex lock",
                                                       [WAIT_ITT_LOCK] = "ITT lock",
                                                       [WAIT_CONDITION] = "condition",
                                                       [WAIT_BARRIER] = "barrier",
                                                       [WAIT_SEMAPHORE] = "semaphore",
                                                       [WAIT_FUTEX] = "futex",
                                                       [WAIT_ITT_SIGNAL] = "ITT signal",
                                                       [WAIT_JOIN] = "join",
                                                       [WAIT_SLEEP] = "sleep",
                                                       [WAIT_IO] = "I/O",
                                                       [WAIT_POLL] = "poll",
                                                       [WAIT_CHILD] = "child",
                                                       [WAIT_SIGNAL] = "signal",
                                                       [WAIT_MIXED] = "mixed",
                                                       [WAIT_READY] = "ready",
                                                       [WAIT_UNOBSERVED] = "unobserved",
                                                       [WAIT_HOLD] = "hold",
                                                       [WAIT_RUNTIME_LOCK] = "runtime lock"};
    return names[kind];
}

const char *waits_metric_title(const struct report *report) {
    return report->options.metric == METRIC_CPU    ? "CPU"
           : report->options.metric == METRIC_WALL ? "Wall"
                                                   : "Wait";
}
