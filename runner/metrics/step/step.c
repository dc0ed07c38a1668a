// Notices threads whose work is in step with the tick, and has them moved to the fine clock or else marked.
//
// A thread that works gets a check: a few hundred looks between the ticks, and more while they suggest a
// rhythm. Checks are repeated ever more seldom, or when its work has changed, and all within a budget.
#include "base/clock.h"
#include "base/excess.h"
#include "base/memory.h"
#include "metrics/step/activity.h"
#include "metrics/step/history.h"
#include "model/threads.h"

#include <math.h>
#include <sys/param.h>

#define SCAN_EVERY_NS (80 * NS_PER_MS)
#define MAX_BACKLOG_NS (2 * NS_PER_SECOND)
#define IDLE_PAUSE_NS NS_PER_SECOND
#define IDLE_PAUSE_PER_THREAD_NS (40 * NS_PER_MS) // Instead, in a process with many.
#define MAX_PAUSE_NS (20 * NS_PER_SECOND)
#define RECENT_NS (500 * NS_PER_MS)

#define MIN_DUTY 0.008
#define BUSY_DUTY 0.95

enum {
    SCAN_BUDGET_PER_MILLE = 4,
    MIN_MISSED_TICKS = 6,
    RECENT_SAMPLES = 12, // It takes so many to tell that the work has changed.
    FIRST_LOOKS = 160,
    MORE_LOOKS = 120,
    WANTED_RUNNING_LOOKS =
        10, // A thread that mostly sleeps gets more looks, so that so many find it running.
};

// In seconds of the looker's CPU time.
struct budget {
    double left, most, per_second;
};

static const struct budget budget_for_new_work = {0.08, 0.08, 0.0015};
static const struct budget budget_for_old_work = {0.025, 0.025, 0.0003};

struct subject {
    struct thread *thread;
    enum { UNDECIDED, ORDERED, REFUSED, DECIDED } stage;
    struct history history;

    struct activity activity;
    bool is_idle;

    uint64_t next_reading_ns;
    uint64_t work_since_ns; // As far as is known, it has done the same since then.
    uint64_t checked_ns;    // When its last check ended, or zero.
    bool was_likely; // By all of that check's looks. Two such checks in a row are as good as certainty.

    // Of a check that is under way.
    struct watch *watch;
    struct budget *budget;
    double cost; // So far.
    size_t asked_looks;
    uint64_t check_start_ns, check_start_cpu_ns;
};

// In a program's slot.
struct process_reading {
    uint64_t cpu_ns, time_ns;
};

struct step {
    const struct metric_context *context;
    struct looker *looker;
    VECTOR(struct subject *) watched;
    struct budget new_work, old_work;
    uint64_t charged_ns; // Of the looker's time.
    uint64_t scanned_ns, next_scan_ns;
    char *note_text; // Once the fine clock has been refused.
};

static void *create(const struct metric_context *context) {
    struct step step = {context, .new_work = budget_for_new_work, .old_work = budget_for_old_work};
    return memory_copy(&step, sizeof step);
}

static void destroy(void *state) {
    struct step *step = state;
    looker_free(step->looker);
    VECTOR_FREE(&step->watched);
    free(step->note_text);
    free(step);
}

static bool samples_on_ticks(const struct model *model) {
    return model->source.signals_program && !model->source.is_system &&
           model->run->interval_ns >= model->run->tick_ns;
}

static struct subject *subject_of(const struct step *step, struct thread *thread) {
    void **slot = &thread->slots[step->context->slot];
    if (!*slot) *slot = memory_copy(&(struct subject){.thread = thread}, sizeof(struct subject));
    return *slot;
}

static void on_any_sample(void *state, struct arriving_sample *arriving) {
    const struct step *step = state;
    if (arriving->event->metric != WIRE_METRIC_cpu || !samples_on_ticks(step->context->model)) return;
    struct subject *subject = subject_of(step, arriving->thread);
    if (subject->stage == DECIDED) return;
    history_add(&subject->history, arriving, step->context);
    if (subject->is_idle) subject->next_reading_ns = 0;
}

static void end_check(struct step *step, struct subject *subject) {
    if (!subject->watch) return;
    looker_end_watch(step->looker, subject->watch);
    subject->watch = NULL;
    subject->checked_ns = step->context->model->now_ns;
    VECTOR_EACH (each, &step->watched)
        if (*each == subject) *each = step->watched.items[--step->watched.count];
}

// A check that has found something is not charged, so that any number of such threads are found.
static void decide(struct step *step, struct subject *subject) {
    if (subject->watch) subject->budget->left += subject->cost;
    end_check(step, subject);
    history_free(&subject->history);
    subject->stage = DECIDED;
}

static void on_thread_end(void *state, struct thread *thread, uint64_t end_ns) {
    (void)end_ns;
    struct step *step = state;
    struct subject *subject = thread->slots[step->context->slot];
    if (!subject) return;
    end_check(step, subject);
    history_free(&subject->history);
    free(subject);
    thread->slots[step->context->slot] = NULL;
}

static void on_program_end(void *state, struct program *program) {
    const struct step *step = state;
    free(program->slots[step->context->slot]);
    program->slots[step->context->slot] = NULL;
}

static void order_fine_clock(struct subject *subject, struct batch *batch) {
    const struct process *process = subject->thread->program->process;
    subject->stage = ORDERED;
    VECTOR_PUSH(&batch->fine_orders,
                {process->id, subject->thread->tid, subject->activity.pid, subject->activity.running_share});
}

static void mark(struct step *step, struct subject *subject) {
    struct model *model = step->context->model;
    struct thread *thread = subject->thread;
    thread->in_step_ns =
        MAX(history_last_change_ns(&subject->history, subject->check_start_ns), thread->start_ns);
    model->observer.on_thread(model->observer.context, threads_publish(model, thread));
    notes_count(&model->notes,
                &(struct note_wording){"in_step_with_tick", "thread works", "threads work", step->note_text},
                1);
    decide(step, subject);
}

static bool on_event(void *state, struct program *sender, const struct event *event) {
    struct step *step = state;
    if (event->type != EVENT_FINE_CLOCK) return false;
    struct thread *thread = sender ? threads_find(sender, event->tid) : NULL;
    struct subject *subject = thread ? thread->slots[step->context->slot] : NULL;
    if (!subject || subject->stage != ORDERED) return true;
    const struct fine_answer *answer = event->detail.bytes;
    if (answer->is_moved) {
        decide(step, subject);
        return true;
    }
    subject->stage = REFUSED;
    if (!step->note_text)
        step->note_text = memory_format(
            "in step with the kernel's tick, so the shares of such a thread's functions are unreliable. The "
            "fine clock, which samples between ticks, was refused: %s. Allow perf_event_open (in Docker with "
            "--cap-add PERFMON), or run the loop at a rate that does not divide evenly into ticks.",
            answer->cause.text);
    return true;
}

static void ask_for_looks(struct step *step, struct subject *subject, size_t more) {
    more = MIN(more, SERIES_MAX_ROWS - subject->asked_looks);
    looker_ask(step->looker, subject->watch, subject->asked_looks += more);
}

static enum rhythm_verdict judge(const struct step *step, const struct subject *subject,
                                 const struct rhythm *between_ticks) {
    const struct run *run = step->context->model->run;
    struct rhythm on_ticks = history_find_rhythm(&subject->history, subject->work_since_ns, run);
    enum rhythm_verdict verdict = rhythm_judge(between_ticks);
    bool is_seen_to_drift = verdict == RHYTHM_NONE && between_ticks->evidence > on_ticks.evidence;
    return is_seen_to_drift ? RHYTHM_NONE : MAX(verdict, rhythm_judge(&on_ticks));
}

// Where ticks fall at random, a thread has a sample for about two thirds of its intervals, or more.
static bool misses_ticks(const struct step *step, const struct subject *subject) {
    uint64_t cpu_ns = excess(subject->activity.schedule.cpu_ns, subject->check_start_cpu_ns);
    uint64_t intervals = cpu_ns / (uint64_t)step->context->model->run->interval_ns;
    return intervals >=
           MIN_MISSED_TICKS + 4 * history_count_since(&subject->history, subject->check_start_ns);
}

// On a crowded CPU a rhythm is blurred.
static bool deserves_more_looks(const struct step *step, const struct subject *subject) {
    bool is_blurred = subject->activity.is_crowded && subject->asked_looks < FIRST_LOOKS + MORE_LOOKS;
    return subject->budget->left > 0 && (is_blurred || misses_ticks(step, subject));
}

// Without proof of being in step. A sleeping loop that drifts slowly misses many ticks in a row, and the
// sample that then carries all that time always falls at the same edge of its work.
static bool is_worth_moving(const struct subject *subject, const struct rhythm *rhythm) {
    const struct activity *activity = &subject->activity;
    if (history_spins_on_cycles(&subject->history, subject->check_start_ns)) return true;
    if (activity->duty >= BUSY_DUTY) return false;
    return rhythm_is_near_common_rate(rhythm) ||
           (!activity->is_crowded && history_is_lumpy(&subject->history, subject->work_since_ns));
}

// A wrong move costs little, and a wrong mark takes a result away.
static void continue_check(struct step *step, struct subject *subject, struct batch *batch) {
    struct series looks;
    if (subject->stage == ORDERED || !looker_get(step->looker, subject->watch, &looks)) return;
    struct rhythm rhythm = rhythm_find(&looks, step->context->model->run->interval_ns);
    enum rhythm_verdict verdict = judge(step, subject, &rhythm);
    activity_read(&subject->activity, subject->thread);
    if (verdict == RHYTHM_NONE && deserves_more_looks(step, subject)) verdict = RHYTHM_POSSIBLE;
    bool is_last = subject->asked_looks == SERIES_MAX_ROWS;
    if (subject->stage == UNDECIDED && (verdict >= RHYTHM_LIKELY || is_worth_moving(subject, &rhythm)))
        order_fine_clock(subject, batch);
    else if (verdict == RHYTHM_CERTAIN || (verdict == RHYTHM_LIKELY && is_last && subject->was_likely))
        mark(step, subject);
    else if (verdict != RHYTHM_NONE && !is_last)
        ask_for_looks(step, subject, MORE_LOOKS);
    else
        end_check(step, subject);
    if (!subject->watch) subject->was_likely = verdict == RHYTHM_LIKELY;
}

static void begin_check(struct step *step, struct subject *subject) {
    const struct activity *activity = &subject->activity;
    struct budget *budget =
        subject->work_since_ns < subject->check_start_ns ? &step->old_work : &step->new_work;
    if (budget->left <= 0 || step->watched.count == MAX_WATCHES) return;
    if (!step->looker && !(step->looker = looker_create())) return;
    struct watch_target target = {activity->pid, activity->tid, activity->duty < BUSY_DUTY,
                                  activity->is_crowded, subject->history.stack};
    subject->watch = looker_begin_watch(step->looker, &target);
    subject->budget = budget;
    subject->cost = 0;
    subject->asked_looks = 0;
    subject->check_start_ns = step->context->model->now_ns;
    subject->check_start_cpu_ns = activity->schedule.cpu_ns;
    VECTOR_PUSH(&step->watched, subject);
    ask_for_looks(step, subject, MAX(FIRST_LOOKS, (size_t)(WANTED_RUNNING_LOOKS / activity->duty)));
}

// The pause after a check is as long as the same work had lasted by then.
static bool is_check_due(const struct model *model, struct subject *subject) {
    if (!subject->checked_ns || subject->was_likely) return true;
    double enough_ns = RECENT_SAMPLES * (double)model->run->interval_ns / subject->activity.running_share;
    uint64_t recent_ns = excess(model->now_ns, (uint64_t)fmin(fmax(RECENT_NS, enough_ns), MAX_PAUSE_NS));
    const struct history *history = &subject->history;
    uint64_t change_ns = history_last_change_ns(history, recent_ns);
    if (history_count_since(history, subject->work_since_ns) >=
        history_count_since(history, change_ns) + RECENT_SAMPLES)
        subject->work_since_ns = change_ns;
    uint64_t pause_ns = MIN(excess(subject->checked_ns, subject->work_since_ns), MAX_PAUSE_NS);
    return model->now_ns >= subject->checked_ns + pause_ns;
}

static void scan_thread(struct step *step, struct thread *thread) {
    uint64_t now_ns = step->context->model->now_ns;
    struct subject *subject = subject_of(step, thread);
    if (subject->stage == DECIDED || subject->watch || now_ns < subject->next_reading_ns) return;
    if (!activity_read(&subject->activity, thread)) {
        subject->work_since_ns = thread->start_ns;
        return;
    }
    subject->is_idle = subject->activity.duty < MIN_DUTY;
    if (subject->is_idle) {
        subject->work_since_ns = now_ns;
        uint64_t pause_ns =
            MAX((uint64_t)IDLE_PAUSE_NS, thread->program->threads.count * IDLE_PAUSE_PER_THREAD_NS);
        subject->next_reading_ns = now_ns + MIN(excess(now_ns, thread->start_ns) / 2, pause_ns);
        return;
    }
    if (is_check_due(step->context->model, subject)) begin_check(step, subject);
    subject->next_reading_ns = now_ns + RECENT_NS;
}

// One reading of its clock spares an idle process those of all its threads.
static void scan_program(struct step *step, struct program *program) {
    const struct model *model = step->context->model;
    pid_t pid = process_outer_pid(program->process);
    if (!pid || !program->account.has_timers || excess(model->now_ns, program->start_ns) < SCAN_EVERY_NS)
        return;
    void **slot = &program->slots[step->context->slot];
    if (!*slot)
        *slot = memory_copy(&(struct process_reading){0, program->start_ns}, sizeof(struct process_reading));
    struct process_reading *last = *slot, now = {model->probe.cpu_ns(pid), model->now_ns};
    bool works =
        (double)excess(now.cpu_ns, last->cpu_ns) >= MIN_DUTY * (double)excess(now.time_ns, last->time_ns);
    *last = now;
    if (!works) return;
    MAP_EACH (entry, &program->threads) scan_thread(step, entry->pointer);
}

static void refill(struct budget *budget, uint64_t elapsed_ns) {
    budget->left = fmin(budget->most, budget->left + budget->per_second * (double)elapsed_ns / NS_PER_SECOND);
}

static void scan(struct step *step) {
    const struct model *model = step->context->model;
    refill(&step->new_work, excess(model->now_ns, step->scanned_ns));
    refill(&step->old_work, excess(model->now_ns, step->scanned_ns));
    step->scanned_ns = model->now_ns;
    uint64_t cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    MAP_EACH (entry, &model->processes) {
        const struct process *process = entry->pointer;
        if (!process->exit.has_come && !process->gone_ns) scan_program(step, process->program);
    }
    cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - cost_ns;
    step->next_scan_ns = model->now_ns + MAX(SCAN_EVERY_NS, cost_ns * 1000 / SCAN_BUDGET_PER_MILLE);
}

static void charge_looks(struct step *step) {
    uint64_t cpu_ns = looker_cpu_ns(step->looker);
    double each = (double)excess(cpu_ns, step->charged_ns) / NS_PER_SECOND / (double)step->watched.count;
    step->charged_ns = cpu_ns;
    VECTOR_EACH (subject, &step->watched) {
        (*subject)->cost += each;
        (*subject)->budget->left -= each;
    }
}

static void answer(void *state, struct batch *batch) {
    struct step *step = state;
    const struct model *model = step->context->model;
    if (step->watched.count) charge_looks(step);
    for (size_t index = step->watched.count; index--;)
        continue_check(step, step->watched.items[index], batch);

    // A recorder that is far behind knows nothing of what the threads do now.
    bool is_current = clock_now_ns() - model->now_ns < MAX_BACKLOG_NS;
    if (is_current && model->now_ns >= step->next_scan_ns && samples_on_ticks(model) && !batch->is_paused &&
        !model->takes_no_samples)
        scan(step);
}

const struct metric_ops step_ops = {
    .create = create,
    .free = destroy,
    .on_any_sample = on_any_sample,
    .on_event = on_event,
    .on_thread_end = on_thread_end,
    .on_program_end = on_program_end,
    .answer = answer,
};
