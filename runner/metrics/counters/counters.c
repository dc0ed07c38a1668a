// The metrics of --event, one for each sampled counter, and the PMU's figures.
//
// A metric's total is the kernel's count. As with CPU time, what comes before a program has begun is its
// [start-up], and what no sample shows is [unsampled].
#include "base/clock.h"
#include "base/memory.h"
#include "metrics/counters/counter_notes.h"
#include "metrics/counters/escorts.h"
#include "metrics/counters/places.h"
#include "metrics/ops.h"
#include "model/threads.h"
#include "model/tree.h"

#include <math.h>
#include <string.h>

#define KEEP_UNCLAIMED_NS (2 * NS_PER_SECOND)
#define STAND_IN_ID UINT64_C(4) // No source gives that to a process.
#define STAND_IN_NAME "[no process]"

// The samples of a pid whose program has not begun, or whose process is not known yet.
struct early_samples {
    int64_t weights[COUNTER_MAX];
    uint64_t last_ns;
};

struct account {
    int64_t put, paused; // The weights of the samples that are in the profile, and of those in pauses.
};

// In a program's slot.
struct language_use {
    bool needs_handler;          // To show the functions of its language.
    int64_t native[COUNTER_MAX]; // The weights that lie on perf's own stacks.
};

struct counters {
    const struct metric_context *context;
    const struct counter_list *list;
    struct account accounts[COUNTER_MAX];
    struct counter_totals totals;
    struct places places;
    struct map early_by_pid;
    struct thread
        *carrier; // Takes the rest of the counts: the first thread of the main process or the stand-in.
};

// Every callback accepts the NULL of a run without counters.
static void *create(const struct metric_context *context) {
    const struct counter_list *list = context->model->source.counters;
    if (!list || !list->count) return NULL;
    return memory_copy(&(struct counters){.context = context, .list = list}, sizeof(struct counters));
}

static void set_carrier(struct counters *counters, struct thread *thread) {
    if (thread) thread->references++;
    model_release_thread(counters->context->model, counters->carrier);
    counters->carrier = thread;
}

static void destroy(void *state) {
    struct counters *counters = state;
    if (!counters) return;
    set_carrier(counters, NULL);
    MAP_EACH (entry, &counters->early_by_pid) free(entry->pointer);
    map_free(&counters->early_by_pid);
    places_free(&counters->places);
    free(counters);
}

static struct thread *first_thread(const struct counters *counters, struct program *program) {
    return threads_get(counters->context->model, program, program->process->own_pid);
}

static void put_label(struct counters *counters, size_t counter, int64_t weight, struct thread *thread,
                      const char *label, uint64_t time_ns) {
    const struct metric_context *context = counters->context;
    if (weight <= 0) return;
    counters->accounts[counter].put += weight;
    context->sink->put_sample(context->sink,
                              &(struct sample){.metric = &counters->list->items[counter].metric,
                                               .value = weight,
                                               .thread = threads_publish(context->model, thread),
                                               .stack = catalog_label_stack(context->catalog, label),
                                               .kind = SAMPLE_CLOCK,
                                               .time_ns = time_ns});
}

static bool has_begun(const struct process *process) {
    const struct program *program = process->program;
    return process->is_confirmed && !process->exec.name &&
           (program->account.has_timers || program->not_sampled);
}

static bool is_sampled(const struct program *program) {
    return program->account.has_timers && !program->not_sampled;
}

static void drop_early(struct counters *counters, int pid) {
    free(map_get_pointer(&counters->early_by_pid, MAP_KEY(pid, 0)));
    map_remove(&counters->early_by_pid, MAP_KEY(pid, 0));
}

// A program that was reached late has done more than to start.
static void label_early(struct counters *counters, int pid, struct program *program) {
    const struct early_samples *early = map_get_pointer(&counters->early_by_pid, MAP_KEY(pid, 0));
    if (!early) return;
    const char *label = is_sampled(program) && !program->account.has_gap ? LABEL_START_UP : LABEL_UNSAMPLED;
    for (size_t counter = 0; counter < counters->list->count; counter++)
        put_label(counters, counter, early->weights[counter], first_thread(counters, program), label,
                  early->last_ns);
    drop_early(counters, pid);
}

static void add_early(struct counters *counters, const struct counter_origin *origin,
                      const struct event *event) {
    struct early_samples *early = map_get_pointer(&counters->early_by_pid, MAP_KEY(origin->pid, 0));
    if (!early)
        map_put_pointer(&counters->early_by_pid, MAP_KEY(origin->pid, 0),
                        early = memory_zeroed(1, sizeof *early));
    early->weights[origin->counter] += event->sample.value;
    early->last_ns = event->time_ns;
}

static void take_from_program(struct counters *counters, struct program *program, const struct event *event) {
    const struct metric_context *context = counters->context;
    const struct counter_origin *origin = event->sample.detail;
    struct event sample = *event;
    sample.type = EVENT_SAMPLE;
    sample.process_id = program->process->id;
    sample.tid = places_find_tid(&counters->places, program->process, origin->pid, event->tid);
    sample.sample.metric = (uint8_t)context->slot;
    if ((sample.tid || origin->pid <= 0) && is_sampled(program))
        resolver_take_sample(context->resolver, program, &sample, false);
    else
        put_label(counters, origin->counter, event->sample.value, first_thread(counters, program),
                  is_sampled(program) && !program->process->pid_namespace ? LABEL_TEARDOWN : LABEL_UNSAMPLED,
                  event->time_ns);
}

// Where whole CPUs are sampled, it takes the idle task's events and the rest of the counts.
static struct program *stand_in(struct counters *counters) {
    struct model *model = counters->context->model;
    if (!model_find(model, STAND_IN_ID)) {
        struct program_event begin = {.path = STAND_IN_NAME, .arguments = ""};
        tree_on_begin(model,
                      &(struct event){.type = EVENT_BEGIN, .process_id = STAND_IN_ID, .program = begin});
        set_carrier(counters, first_thread(counters, model_find(model, STAND_IN_ID)->program));
    }
    return model_find(model, STAND_IN_ID)->program;
}

static void take_sample(struct counters *counters, const struct event *event) {
    const struct model *model = counters->context->model;
    const struct counter_origin *origin = event->sample.detail;
    if (model->takes_no_samples) return;
    if (model->pauses.last_switch.is_paused) {
        counters->accounts[origin->counter].paused += event->sample.value;
        return;
    }
    if (model->source.is_system && origin->pid <= 0) {
        take_from_program(counters, stand_in(counters), event);
        return;
    }
    struct process *process = places_find_process(&counters->places, model, origin->pid);
    if (!process || !has_begun(process)) {
        add_early(counters, origin, event);
        return;
    }
    label_early(counters, origin->pid, process->program);
    take_from_program(counters, process->program, event);
}

static void take_escort(const struct counters *counters, struct program *sender, const struct event *event) {
    const struct metric_context *context = counters->context;
    if (!sender || context->model->takes_no_samples) return;
    struct event sample = *event;
    sample.type = EVENT_SAMPLE;
    sample.sample.metric = (uint8_t)context->slot;
    resolver_take_sample(context->resolver, sender, &sample, false);
}

static bool on_event(void *state, struct program *sender, const struct event *event) {
    struct counters *counters = state;
    if (!counters || (event->type != EVENT_COUNTER_SAMPLE && event->type != EVENT_COUNTER_TOTAL))
        return false;
    if (event->type == EVENT_COUNTER_SAMPLE && !event->sample.detail) {
        take_escort(counters, sender, event);
    } else if (event->type == EVENT_COUNTER_SAMPLE) {
        take_sample(counters, event);
    } else {
        const struct counter_total *total = event->detail.bytes;
        counters->totals.is_known[total->counter] = true;
        counters->totals.items[total->counter] = *total;
        if (counters->context->model->source.is_system && counters->list->items[total->counter].is_sampled)
            stand_in(counters);
    }
    return true;
}

static struct language_use *language_use_of(const struct counters *counters, struct program *program) {
    void **slot = &program->slots[counters->context->slot];
    return *slot ? *slot : (*slot = memory_zeroed(1, sizeof(struct language_use)));
}

// Node.js names its frames without the handler.
static void on_any_sample(void *state, struct arriving_sample *arriving) {
    const struct sample_event *event = arriving->event;
    if (state && event->runtime_frames_size && event->runtime != RUNTIME_node)
        language_use_of(state, arriving->thread->program)->needs_handler = true;
}

static void on_sample(void *state, struct arriving_sample *arriving) {
    struct counters *counters = state;
    const struct metric_context *context = counters->context;
    const struct counter_origin *origin = arriving->event->detail;
    if (!origin) {
        escorts_on_sample(context, arriving);
        return;
    }
    counters->accounts[origin->counter].put += arriving->sample.value;
    if (escorts_keep(context, origin->counter, arriving)) return;
    language_use_of(counters, arriving->thread->program)->native[origin->counter] += arriving->sample.value;
    counters->totals.cut_stacks += arriving->merged->end == UNWIND_STACK_CUT && arriving->event->window_count;
    arriving->sample.metric = &counters->list->items[origin->counter].metric;
    context->sink->put_sample(context->sink, &arriving->sample);
}

static void on_thread_end(void *state, struct thread *thread, uint64_t end_ns) {
    (void)end_ns;
    struct counters *counters = state;
    if (!counters) return;
    escorts_on_thread_end(counters->context, thread);
    places_on_thread_end(&counters->places, thread);
}

static void on_program_end(void *state, struct program *program) {
    struct counters *counters = state;
    if (!counters) return;
    struct language_use *use = language_use_of(counters, program);
    for (size_t counter = 0; use->needs_handler && counter < COUNTER_MAX; counter++)
        counters->totals.without_language[counter] += use->native[counter];
    free(use);
    program->slots[counters->context->slot] = NULL;
}

static void on_process_end(void *state, struct program *program, uint64_t end_ns) {
    (void)end_ns;
    struct counters *counters = state;
    if (!counters) return;
    label_early(counters, process_outer_pid(program->process), program);
    if (program->process->is_main && !counters->context->model->source.is_system)
        set_carrier(counters, first_thread(counters, program));
}

// What no process claims becomes part of the rest.
static void answer(void *state, struct batch *batch) {
    (void)batch;
    struct counters *counters = state;
    if (!counters) return;
    const struct model *model = counters->context->model;
    VECTOR(int) pids = {0};
    MAP_EACH (entry, &counters->early_by_pid) VECTOR_PUSH(&pids, (int)entry->key.first);
    VECTOR_EACH (pid, &pids) {
        const struct early_samples *early = map_get_pointer(&counters->early_by_pid, MAP_KEY(*pid, 0));
        struct process *process = places_find_process(&counters->places, model, *pid);
        if (process && has_begun(process))
            label_early(counters, *pid, process->program);
        else if (!process && model->now_ns > early->last_ns + KEEP_UNCLAIMED_NS)
            drop_early(counters, *pid);
    }
    VECTOR_FREE(&pids);
}

static void sweep(void *state) {
    struct counters *counters = state;
    if (counters) places_sweep(&counters->places);
}

static void flush(void *state) {
    const struct counters *counters = state;
    if (counters) counter_notes_put(counters->list, &counters->totals, counters->context->sink);
}

// The counters run on in a pause. Of what no sample shows, the pauses get the share that they have of the
// samples.
static int64_t rest_of(const struct counters *counters, size_t counter) {
    const struct model *model = counters->context->model;
    const struct account *account = &counters->accounts[counter];
    int64_t sampled = account->put + account->paused;
    double paused_share = sampled ? (double)account->paused / (double)sampled
                                  : pauses_share((struct pause_reading){.time_ns = model->run->start_ns},
                                                 pauses_read(&model->pauses, model->now_ns));
    int64_t rest = counters->totals.items[counter].count - sampled;
    return rest - llround((double)rest * paused_share);
}

static void on_run_end(void *state) {
    struct counters *counters = state;
    if (!counters || !counters->carrier) return;
    for (size_t counter = 0; counter < counters->list->count; counter++)
        if (counters->list->items[counter].is_sampled)
            put_label(counters, counter, rest_of(counters, counter), counters->carrier, LABEL_UNSAMPLED,
                      counters->context->model->now_ns);
    set_carrier(counters, NULL);
}

const struct metric_ops counters_ops = {
    .create = create,
    .free = destroy,
    .on_any_sample = on_any_sample,
    .on_sample = on_sample,
    .on_event = on_event,
    .on_process_end = on_process_end,
    .on_thread_end = on_thread_end,
    .on_program_end = on_program_end,
    .answer = answer,
    .sweep = sweep,
    .flush = flush,
    .on_run_end = on_run_end,
};
