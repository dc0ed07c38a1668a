#include "query/waits.h"

#include "query/runtime_locks.h"

enum wait_kind waits_kind_of(const struct report *report, struct map *known,
                             const struct sample_row *sample) {
    enum wait_kind kind = sample->wait->kind;
    if (kind != WAIT_CONDITION && kind != WAIT_SEMAPHORE) return kind;
    struct map_key key = MAP_KEY(sample->stack_id, 0);
    if (!map_get(known, key)) map_put(known, key, 1 + runtime_locks_is_wanted_at(report, sample->stack_id));
    return map_get(known, key) > 1 ? WAIT_RUNTIME_LOCK : kind;
}

static struct lock_total *total_of(struct wait_totals *totals, uint32_t lock_id) {
    while (totals->of_locks.count <= lock_id) VECTOR_PUSH(&totals->of_locks, {0});
    return &totals->of_locks.items[lock_id];
}

void waits_add_to_totals(struct wait_totals *totals, const struct sample_row *sample) {
    const struct wait_row *wait = sample->wait;
    if (wait->kind == WAIT_HOLD && wait->lock_id)
        total_of(totals, wait->lock_id)->held_ns += wait->longest_ns;
    if (!wait_is_contention(wait->kind)) {
        totals->of_kinds[wait->kind] += sample->value;
        return;
    }
    totals->contention_ns += wait->elapsed_ns;
    if (wait->lock_id) total_of(totals, wait->lock_id)->contention_ns += wait->elapsed_ns;
}

void waits_add_state(struct report *report, const struct sample_row *sample) {
    enum wait_kind kind = sample->wait->kind;
    if (!sample->value || kind == WAIT_READY || kind == WAIT_UNOBSERVED || kind == WAIT_HOLD) return;
    VECTOR_PUSH(&report->states,
                {sample->thread_id, wait_is_contention(kind) ? STATE_CONTENDING : STATE_WAITING,
                 sample->time_ns - sample->duration_ns, sample->time_ns, sample->value});
}

bool waits_are_known(const struct report *report) {
    return metric_is_in_all_runs(&report->profile, METRIC_NAME_WAIT);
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
