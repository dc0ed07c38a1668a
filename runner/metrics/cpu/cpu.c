// CPU time: the samples that the accounts reconcile with the kernel's clocks.
#include "base/memory.h"
#include "metrics/cpu/coarse_threads.h"
#include "metrics/cpu/estimates.h"
#include "metrics/cpu/unoptimised_time.h"
#include "metrics/ops.h"
#include "model/accounts.h"
#include "model/clock_readings.h"
#include "model/threads.h"

static const struct note_wording incomplete_notes[] = {
    [UNWIND_STACK_CUT] =
        {"stacks_cut", "stack is", "stacks are",
         "incomplete because the rest was too large to copy, or on a stack of unknown size."},
    [UNWIND_UNKNOWN_CODE] = {"stacks_unknown_code", "stack is", "stacks are",
                             "incomplete because of an address outside all known code."},
    [UNWIND_NO_RULE] = {"stacks_without_unwind_data", "stack is", "stacks are",
                        "incomplete because of code with neither unwind data nor frame pointers."},
    [UNWIND_TOO_DEEP] = {"stacks_too_deep", "stack is", "stacks are",
                         "incomplete because of too many frames."},
    [UNWIND_GUESSED] = {"stacks_guessed", "stack is", "stacks are",
                        "incomplete because a caller of code without unwind data may be missing."},
};

struct cpu {
    const struct metric_context *context;
    struct unoptimised_time unoptimised;
    struct coarse_threads coarse_threads;
};

static void *create(const struct metric_context *context) {
    return memory_copy(&(struct cpu){.context = context}, sizeof(struct cpu));
}

static void destroy(void *state) {
    struct cpu *cpu = state;
    unoptimised_time_clear(&cpu->unoptimised);
    free(cpu);
}

static bool admits(void *state, struct program *sender, const struct event *event) {
    (void)sender;
    const struct cpu *cpu = state;
    return accounts_admit(cpu->context->model, (uint64_t)event->sample.value);
}

static struct estimate **estimate_of(const struct cpu *cpu, struct thread *thread) {
    return (struct estimate **)&thread->slots[cpu->context->slot];
}

// Below that, threads are on the fine clock from their start.
static bool begins_on_ticks(const struct model *model) {
    return !model->source.is_system && model->run->interval_ns >= model->run->tick_ns;
}

static void on_sample(void *state, struct arriving_sample *arriving) {
    struct cpu *cpu = state;
    struct model *model = cpu->context->model;
    struct sample *sample = &arriving->sample;
    sample->kind =
        accounts_add_sample(model, arriving->thread, arriving->event, sample->time_ns, &sample->value);
    cpu->context->sink->put_sample(cpu->context->sink, sample);
    if (begins_on_ticks(model))
        estimate_add_sample(estimate_of(cpu, arriving->thread), cpu->context, arriving);

    const struct merged_stack *merged = arriving->merged;
    if (merged->end != UNWIND_COMPLETE) notes_count(&model->notes, &incomplete_notes[merged->end], 1);
    if (!merged->frames.items[0].location)
        unoptimised_time_add(&cpu->unoptimised, merged->frames.items[0].native, sample);
}

// Others want to hear of a move too.
static bool on_event(void *state, struct program *sender, const struct event *event) {
    struct cpu *cpu = state;
    struct model *model = cpu->context->model;
    if (event->type != EVENT_FINE_CLOCK) return false;
    const struct fine_answer *answer = event->detail.bytes;
    coarse_threads_add(&cpu->coarse_threads, answer, &model->notes);
    if (!sender || !begins_on_ticks(model)) return false;
    struct thread *thread = threads_find(sender, event->tid);
    if (!thread || !answer->is_moved) return false;
    clock_readings_settle_thread(model, thread);
    estimate_begin(estimate_of(cpu, thread), model->pauses.last_switch.time_ns, model->now_ns);
    return false;
}

static void on_thread_end(void *state, struct thread *thread, uint64_t end_ns) {
    (void)end_ns;
    struct cpu *cpu = state;
    estimate_end(*estimate_of(cpu, thread), cpu->context, thread);
    *estimate_of(cpu, thread) = NULL;
}

static void review_period(void *state, const struct period *period) {
    struct cpu *cpu = state;
    struct measure seconds = unoptimised_time_measure(&cpu->unoptimised, period);
    if (seconds.is_known) cpu->context->sink->put_figure(cpu->context->sink, FIGURE_UNOPTIMISED, seconds);
    unoptimised_time_clear(&cpu->unoptimised);
}

const struct metric_ops cpu_ops = {
    .metric = {METRIC_NAME_CPU, "CPU", METRIC_NANOSECONDS, METRIC_SUM},
    .create = create,
    .free = destroy,
    .admits = admits,
    .on_sample = on_sample,
    .on_event = on_event,
    .on_thread_end = on_thread_end,
    .review_period = review_period,
};
