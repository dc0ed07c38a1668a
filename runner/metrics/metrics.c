#include "metrics/metrics.h"

#include "base/memory.h"
#include "model/threads.h"

static const struct note_wording note_not_sampled = {
    NOTE_METRICS_NOT_SAMPLED, "metric", "metrics",
    "that --collect asks for could not be sampled, since that takes hooks in the program."};

static const struct note_wording note_without_hooks = {
    NOTE_METRICS_NOT_SAMPLED, "program had", "programs had",
    "only CPU time sampled: the rest of what --collect asks for takes the preload's hooks."};

struct member {
    const struct metric_ops *ops; // NULL where it is turned off.
    struct metric_context context;
    void *state;
};

struct metrics {
    struct model *model;
    size_t count;
    struct member members[];
};

// Calls one function of each member that has it.
#define CALL_EACH(metrics, function, ...)                                                                    \
    for (struct member *each = (metrics)->members; each < (metrics)->members + (metrics)->count; each++)     \
        if (each->ops && each->ops->function) each->ops->function(each->state, ##__VA_ARGS__)

size_t metrics_count(const struct metric_ops *const *list) {
    size_t count = 0;
    while (list[count]) count++;
    return count;
}

static bool is_turned_on(const struct metric_ops *ops, const struct run *run) {
    return !ops->analyses || ops->analyses & run->analyses;
}

void metrics_describe(const struct metric_ops *const *list, struct run *run) {
    for (; *list; list++)
        if ((*list)->metric.name && is_turned_on(*list, run)) VECTOR_PUSH(&run->metrics, &(*list)->metric);
}

struct metrics *metrics_create(const struct metric_ops *const *list, struct model *model,
                               struct resolver *resolver) {
    size_t count = metrics_count(list);
    struct metrics *metrics = memory_zeroed(1, sizeof *metrics + count * sizeof *metrics->members);
    metrics->model = model;
    metrics->count = count;
    for (size_t index = 0; index < count; index++) {
        const struct metric_ops *ops = list[index];
        struct member *member = &metrics->members[index];
        if (!is_turned_on(ops, model->run)) continue;
        if (index < WIRE_METRIC_COUNT && !(model->source.metrics & METRIC_BIT(index)))
            notes_count(&model->notes, &note_not_sampled, 1);
        member->ops = ops;
        member->context =
            (struct metric_context){&ops->metric, index, model, resolver, resolver_catalog(resolver), NULL};
        if (ops->create) member->state = ops->create(&member->context);
    }
    return metrics;
}

void metrics_free(struct metrics *metrics) {
    if (!metrics) return;
    CALL_EACH(metrics, free);
    free(metrics);
}

void metrics_set_sink(struct metrics *metrics, struct sink *sink) {
    for (size_t index = 0; index < metrics->count; index++) metrics->members[index].context.sink = sink;
}

static bool is_possible(const struct metric_ops *ops, const struct sample_event *sample) {
    return ops && (ops->metric.name || ops->is_sent_by_hooks) &&
           (sample->value >= 0 || ops->metric.kind == METRIC_LEVEL);
}

void metrics_take_sample(struct metrics *metrics, struct program *program, const struct event *event) {
    const struct member *member =
        event->sample.metric < metrics->count ? &metrics->members[event->sample.metric] : NULL;
    if (!member || !is_possible(member->ops, &event->sample))
        notes_count(&metrics->model->notes, &note_damaged, 1);
    else if (!member->ops->admits || member->ops->admits(member->state, program, event))
        resolver_take_sample(member->context.resolver, program, event, member->ops->is_sent_by_hooks);
}

void metrics_on_resolved(struct metrics *metrics, const struct resolved_sample *resolved) {
    const struct event *event = resolved->event;
    const struct member *member = &metrics->members[event->sample.metric];
    struct thread *thread =
        threads_publish(metrics->model, threads_get(metrics->model, resolved->program, event->tid));
    struct arriving_sample arriving = {
        .sample = {.metric = member->context.metric,
                   .value = event->sample.value,
                   .thread = thread,
                   .stack = resolved->stack,
                   .kind = member->ops->is_sent_by_hooks ? SAMPLE_MEASURED : SAMPLE_PERIODIC,
                   .mode = event->sample.mode,
                   .time_ns = event->time_ns},
        .thread = thread,
        .event = &event->sample,
        .merged = resolved->merged};
    CALL_EACH(metrics, on_any_sample, &arriving);
    if (member->ops->on_sample)
        member->ops->on_sample(member->state, &arriving);
    else
        member->context.sink->put_sample(member->context.sink, &arriving.sample);
}

bool metrics_on_event(struct metrics *metrics, struct program *sender, const struct event *event) {
    bool is_taken = false;
    for (struct member *each = metrics->members; each < metrics->members + metrics->count; each++)
        if (each->ops && each->ops->on_event) is_taken |= each->ops->on_event(each->state, sender, event);
    return is_taken;
}

// Missing allocations have notes of their own, in unseen/.
void metrics_on_placed_program(struct metrics *metrics) {
    bool needs_hooks = false;
    for (const struct member *each = metrics->members; each < metrics->members + metrics->count; each++)
        needs_hooks |= each->ops && each->ops->is_sent_by_hooks && !(each->ops->analyses & ANALYSES_OF_HEAP);
    notes_count(&metrics->model->notes, &note_without_hooks, needs_hooks);
}

void metrics_on_pause(struct metrics *metrics, uint64_t start_ns) { CALL_EACH(metrics, on_pause, start_ns); }

void metrics_on_process_end(struct metrics *metrics, struct program *program, uint64_t end_ns) {
    CALL_EACH(metrics, on_process_end, program, end_ns);
}

void metrics_on_thread_end(struct metrics *metrics, struct thread *thread, uint64_t end_ns) {
    CALL_EACH(metrics, on_thread_end, thread, end_ns);
}

void metrics_on_program_end(struct metrics *metrics, struct program *program) {
    CALL_EACH(metrics, on_program_end, program);
}

void metrics_answer(struct metrics *metrics, struct batch *batch) { CALL_EACH(metrics, answer, batch); }

void metrics_sweep(struct metrics *metrics) { CALL_EACH(metrics, sweep); }

void metrics_flush(struct metrics *metrics) { CALL_EACH(metrics, flush); }

void metrics_on_run_end(struct metrics *metrics) { CALL_EACH(metrics, on_run_end); }

void metrics_review_period(struct metrics *metrics, const struct period *period) {
    CALL_EACH(metrics, review_period, period);
}
