#include "metrics/step/checks.h"

#include "base/clock.h"
#include "base/excess.h"
#include "base/memory.h"
#include "model/threads.h"

#include <math.h>
#include <sys/param.h>

#define BUSY_DUTY 0.95
#define UNDELAYED_SHARE 0.75 // Of all the time.

enum {
    FIRST_LOOKS = 160,
    MORE_LOOKS = 120,
    WANTED_RUNNING_LOOKS = 10, // A thread that mostly sleeps gets more looks, until so many find it running.
    MIN_MISSED_TICKS = 6,
};

static const struct budget budget_for_new_work = {0.08, 0.08, 0.0015};
static const struct budget budget_for_old_work = {0.025, 0.025, 0.0003};

// Where ticks fall at random, samples of five intervals have less than a tenth of the weight.
static const struct lumpiness lumps_beyond_chance = {.intervals = 5, .count = 4, .share = 0.5};
static const struct lumpiness lumps_that_skew_a_loop = {.intervals = 2, .count = 6, .share = 0.25};

struct checks checks_make(const struct metric_context *context) {
    return (struct checks){context, .new_work = budget_for_new_work, .old_work = budget_for_old_work};
}

void checks_free(struct checks *checks) {
    looker_free(checks->looker);
    VECTOR_FREE(&checks->watched);
    free(checks->note_text);
}

void checks_end(struct checks *checks, struct subject *subject) {
    if (!subject->watch) return;
    looker_end_watch(checks->looker, subject->watch);
    subject->watch = NULL;
    free(subject->cadence);
    subject->cadence = NULL;
    subject->checked_ns = checks->context->model->now_ns;
    VECTOR_EACH (each, &checks->watched)
        if (*each == subject) *each = checks->watched.items[--checks->watched.count];
}

void checks_stop(struct checks *checks) {
    while (checks->watched.count) checks_end(checks, *checks->watched.items);
    looker_free(checks->looker);
    checks->looker = NULL;
}

// A check that has found something is not charged, so that any number of such threads are found.
static void decide(struct checks *checks, struct subject *subject) {
    if (subject->watch) subject->budget->left += subject->cost;
    checks_end(checks, subject);
    history_free(&subject->history);
    subject->stage = DECIDED;
}

static void order_fine_clock(struct subject *subject, struct batch *batch) {
    const struct process *process = subject->thread->program->process;
    subject->stage = ORDERED;
    VECTOR_PUSH(&batch->fine_orders, {process->id, subject->thread->tid, subject->activity.pid,
                                      subject->activity.running_share, subject->activity.duty < BUSY_DUTY});
}

static void mark(struct checks *checks, struct subject *subject) {
    struct model *model = checks->context->model;
    struct thread *thread = subject->thread;
    thread->in_step_ns =
        MAX(history_last_change_ns(&subject->history, subject->check_start_ns), thread->start_ns);
    model->observer.on_thread(model->observer.context, threads_publish(model, thread));
    notes_count(
        &model->notes,
        &(struct note_wording){"in_step_with_tick", "thread works", "threads work", checks->note_text}, 1);
    decide(checks, subject);
}

void checks_take_answer(struct checks *checks, struct subject *subject, const struct fine_answer *answer) {
    if (subject->stage != ORDERED) return;
    if (answer->is_moved) {
        decide(checks, subject);
        return;
    }
    subject->stage = REFUSED;
    if (!checks->note_text)
        checks->note_text = memory_format(
            "in step with the kernel's tick, so the shares of such a thread's functions are unreliable. The "
            "fine clock, which samples between ticks, was refused: %s. Allow perf_event_open (in Docker with "
            "--cap-add PERFMON), or, if the loop never sleeps, run it at a rate that does not divide evenly "
            "into ticks.",
            answer->cause.text);
}

static void ask_for_looks(struct checks *checks, struct subject *subject, size_t more) {
    more = MIN(more, SERIES_MAX_ROWS - subject->asked_looks);
    looker_ask(checks->looker, subject->watch, subject->asked_looks += more);
}

static enum rhythm_verdict judge(const struct checks *checks, const struct subject *subject,
                                 const struct rhythm *between_ticks) {
    const struct run *run = checks->context->model->run;
    struct rhythm on_ticks = history_find_rhythm(&subject->history, subject->work_since_ns, run);
    enum rhythm_verdict verdict = rhythm_judge(between_ticks);
    bool is_seen_to_drift = verdict == RHYTHM_NONE && between_ticks->evidence > on_ticks.evidence;
    return is_seen_to_drift ? RHYTHM_NONE : MAX(verdict, rhythm_judge(&on_ticks));
}

// Where ticks fall at random, a thread has a sample for about two thirds of its intervals, or more.
static bool misses_ticks(const struct checks *checks, const struct subject *subject) {
    uint64_t cpu_ns = excess(subject->activity.schedule.cpu_ns, subject->check_start_cpu_ns);
    uint64_t intervals = cpu_ns / (uint64_t)checks->context->model->run->interval_ns;
    return intervals >=
           MIN_MISSED_TICKS + 4 * history_count_since(&subject->history, subject->check_start_ns);
}

// On a crowded CPU a rhythm is blurred.
static bool deserves_more_looks(const struct checks *checks, const struct subject *subject) {
    bool is_blurred = subject->activity.is_crowded && subject->asked_looks < FIRST_LOOKS + MORE_LOOKS;
    return subject->budget->left > 0 && (is_blurred || misses_ticks(checks, subject));
}

// The sample that carries the time of missed ticks tends to fall at one edge of a sleeping loop's work. Long
// waits for a CPU make lumps too, but those fall anywhere.
static bool is_skewed_by_lumps(const struct subject *subject) {
    const struct activity *activity = &subject->activity;
    return activity->running_share >= UNDELAYED_SHARE * activity->duty &&
           history_is_lumpy(&subject->history, subject->work_since_ns, lumps_that_skew_a_loop);
}

// Without proof of being in step.
static bool is_worth_moving(const struct subject *subject, const struct rhythm *rhythm) {
    const struct activity *activity = &subject->activity;
    if (history_spins_on_cycles(&subject->history, subject->check_start_ns)) return true;
    if (activity->duty >= BUSY_DUTY) return false;
    return rhythm_is_near_common_rate(rhythm) ||
           (!activity->is_crowded &&
            history_is_lumpy(&subject->history, subject->work_since_ns, lumps_beyond_chance));
}

// A wrong move costs little, and a wrong mark takes a result away.
static void judge_looks(struct checks *checks, struct subject *subject, struct batch *batch) {
    struct series looks;
    if (subject->has_all_looks || !looker_get(checks->looker, subject->watch, &looks)) return;
    struct rhythm rhythm = rhythm_find(&looks, checks->context->model->run->interval_ns);
    enum rhythm_verdict verdict = judge(checks, subject, &rhythm);
    activity_read(&subject->activity, subject->thread);
    if (verdict == RHYTHM_NONE && deserves_more_looks(checks, subject)) verdict = RHYTHM_POSSIBLE;
    bool is_last = subject->asked_looks == SERIES_MAX_ROWS;
    if (subject->stage == UNDECIDED && (verdict >= RHYTHM_LIKELY || is_worth_moving(subject, &rhythm)))
        order_fine_clock(subject, batch);
    else if (verdict == RHYTHM_CERTAIN || (verdict == RHYTHM_LIKELY && is_last && subject->was_likely))
        mark(checks, subject);
    else if (verdict != RHYTHM_NONE && !is_last)
        ask_for_looks(checks, subject, MORE_LOOKS);
    else
        subject->has_all_looks = true;
    if (subject->has_all_looks) subject->was_likely = verdict == RHYTHM_LIKELY;
}

static void continue_check(struct checks *checks, struct subject *subject, struct batch *batch) {
    cadence_follow(subject->cadence, &subject->activity);
    enum cadence_verdict cadence = subject->cadence->verdict;
    if (subject->stage == UNDECIDED && cadence == CADENCE_STEADY) order_fine_clock(subject, batch);
    if (subject->stage != ORDERED) judge_looks(checks, subject, batch);
    if (subject->stage == DECIDED || !subject->has_all_looks || cadence == CADENCE_OPEN) return;
    if (subject->stage == REFUSED && cadence == CADENCE_STEADY && is_skewed_by_lumps(subject))
        mark(checks, subject);
    else if (subject->stage != ORDERED)
        checks_end(checks, subject);
}

void checks_begin(struct checks *checks, struct subject *subject) {
    const struct activity *activity = &subject->activity;
    struct budget *budget =
        subject->work_since_ns < subject->check_start_ns ? &checks->old_work : &checks->new_work;
    if (budget->left <= 0 || checks->watched.count == MAX_WATCHES) return;
    if (!checks->looker && !(checks->looker = looker_create())) return;
    struct watch_target target = {activity->pid, activity->tid, activity->duty < BUSY_DUTY,
                                  activity->is_crowded, subject->history.stack};
    subject->watch = looker_begin_watch(checks->looker, &target);
    subject->cadence = memory_zeroed(1, sizeof *subject->cadence);
    subject->cadence->verdict = target.may_sleep ? CADENCE_OPEN : CADENCE_NONE;
    subject->has_all_looks = false;
    subject->budget = budget;
    subject->cost = 0;
    subject->asked_looks = 0;
    subject->check_start_ns = checks->context->model->now_ns;
    subject->check_start_cpu_ns = activity->schedule.cpu_ns;
    VECTOR_PUSH(&checks->watched, subject);
    ask_for_looks(checks, subject, MAX(FIRST_LOOKS, (size_t)(WANTED_RUNNING_LOOKS / activity->duty)));
}

static void charge_looks(struct checks *checks) {
    uint64_t cpu_ns = looker_cpu_ns(checks->looker);
    double each = (double)excess(cpu_ns, checks->charged_ns) / NS_PER_SECOND / (double)checks->watched.count;
    checks->charged_ns = cpu_ns;
    VECTOR_EACH (subject, &checks->watched) {
        (*subject)->cost += each;
        (*subject)->budget->left -= each;
    }
}

void checks_continue(struct checks *checks, struct batch *batch) {
    if (checks->watched.count) charge_looks(checks);
    for (size_t index = checks->watched.count; index--;)
        continue_check(checks, checks->watched.items[index], batch);
}

static void refill(struct budget *budget, uint64_t elapsed_ns) {
    budget->left = fmin(budget->most, budget->left + budget->per_second * (double)elapsed_ns / NS_PER_SECOND);
}

void checks_refill(struct checks *checks, uint64_t elapsed_ns) {
    refill(&checks->new_work, elapsed_ns);
    refill(&checks->old_work, elapsed_ns);
}
