// Notices threads whose work is in step with the tick. This file says when a thread gets a check (checks.h):
// once it works, then ever more seldom, and again when its work has changed.
#include "base/clock.h"
#include "base/excess.h"
#include "base/memory.h"
#include "metrics/step/checks.h"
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

enum {
    SCAN_BUDGET_PER_MILLE = 4,
    RECENT_SAMPLES = 12, // It takes so many to tell that the work has changed.
};

// In a program's slot.
struct process_reading {
    uint64_t cpu_ns, time_ns;
};

struct step {
    const struct metric_context *context;
    struct checks checks;
    uint64_t scanned_ns, next_scan_ns;
};

static void *create(const struct metric_context *context) {
    struct step step = {context, .checks = checks_make(context)};
    return memory_copy(&step, sizeof step);
}

static void destroy(void *state) {
    struct step *step = state;
    checks_free(&step->checks);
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

static void on_thread_end(void *state, struct thread *thread, uint64_t end_ns) {
    (void)end_ns;
    struct step *step = state;
    struct subject *subject = thread->slots[step->context->slot];
    if (!subject) return;
    checks_end(&step->checks, subject);
    history_free(&subject->history);
    free(subject);
    thread->slots[step->context->slot] = NULL;
}

static void on_program_end(void *state, struct program *program) {
    const struct step *step = state;
    free(program->slots[step->context->slot]);
    program->slots[step->context->slot] = NULL;
}

static void on_run_end(void *state) { checks_stop(&((struct step *)state)->checks); }

static bool on_event(void *state, struct program *sender, const struct event *event) {
    struct step *step = state;
    if (event->type != EVENT_FINE_CLOCK) return false;
    struct thread *thread = sender ? threads_find(sender, event->tid) : NULL;
    struct subject *subject = thread ? thread->slots[step->context->slot] : NULL;
    if (subject) checks_take_answer(&step->checks, subject, event->detail.bytes);
    return true;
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
    if (is_check_due(step->context->model, subject)) checks_begin(&step->checks, subject);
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

static void scan(struct step *step) {
    const struct model *model = step->context->model;
    checks_refill(&step->checks, excess(model->now_ns, step->scanned_ns));
    step->scanned_ns = model->now_ns;
    uint64_t cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    MAP_EACH (entry, &model->processes) {
        const struct process *process = entry->pointer;
        if (!process->exit.has_come && !process->gone_ns) scan_program(step, process->program);
    }
    cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - cost_ns;
    step->next_scan_ns = model->now_ns + MAX(SCAN_EVERY_NS, cost_ns * 1000 / SCAN_BUDGET_PER_MILLE);
}

static void answer(void *state, struct batch *batch) {
    struct step *step = state;
    const struct model *model = step->context->model;
    checks_continue(&step->checks, batch);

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
    .on_run_end = on_run_end,
};
