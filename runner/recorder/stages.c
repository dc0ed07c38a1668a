#include "recorder/stages.h"

#include "model/events.h"
#include "model/threads.h"

#include <signal.h>

static void on_process(void *context, const struct process *process) {
    struct stages *stages = context;
    stages->sink->put_process(stages->sink, process);
}

static void on_program(void *context, const struct program *program) {
    struct stages *stages = context;
    stages->sink->put_program(stages->sink, program);
}

static void on_thread(void *context, const struct thread *thread) {
    struct stages *stages = context;
    stages->sink->put_thread(stages->sink, thread);
}

static void on_former_name(void *context, const struct thread *thread, uint64_t until_ns) {
    struct stages *stages = context;
    stages->sink->put_former_name(stages->sink, thread, until_ns);
}

static void on_label(void *context, const struct labelled_time *time) {
    struct stages *stages = context;
    struct sample sample = {.metric = stages->cpu,
                            .value = (int64_t)time->cpu_ns,
                            .thread = time->thread,
                            .stack = catalog_label_stack(resolver_catalog(stages->resolver), time->label),
                            .kind = SAMPLE_CLOCK,
                            .mode = time->mode,
                            .time_ns = time->end_ns,
                            .start_ns = time->start_ns};
    stages->sink->put_sample(stages->sink, &sample);
}

static void on_pause(void *context, uint64_t start_ns) {
    struct stages *stages = context;
    metrics_on_pause(stages->metrics, start_ns);
}

static void on_fork(void *context, struct program *parent, struct program *child) {
    struct stages *stages = context;
    resolver_fork(stages->resolver, parent, child);
}

static void on_last_samples(void *context, struct program *program) {
    struct stages *stages = context;
    resolver_flush(stages->resolver, program);
}

static void on_process_end(void *context, struct program *program, uint64_t end_ns) {
    struct stages *stages = context;
    metrics_on_process_end(stages->metrics, program, end_ns);
}

static void on_thread_end(void *context, struct thread *thread, uint64_t end_ns) {
    struct stages *stages = context;
    metrics_on_thread_end(stages->metrics, thread, end_ns);
}

static void on_program_end(void *context, struct program *program) {
    struct stages *stages = context;
    metrics_on_program_end(stages->metrics, program);
    resolver_end_program(stages->resolver, program);
}

static void on_free(void *context, const void *object) {
    struct stages *stages = context;
    stages->sink->forget(stages->sink, object);
}

struct model_observer stages_observer(struct stages *stages) {
    return (struct model_observer){.context = stages,
                                   .on_process = on_process,
                                   .on_program = on_program,
                                   .on_thread = on_thread,
                                   .on_former_name = on_former_name,
                                   .on_label = on_label,
                                   .on_pause = on_pause,
                                   .on_fork = on_fork,
                                   .on_last_samples = on_last_samples,
                                   .on_process_end = on_process_end,
                                   .on_thread_end = on_thread_end,
                                   .on_program_end = on_program_end,
                                   .on_free = on_free};
}

static void put_crash(struct stages *stages, const struct resolved_sample *resolved) {
    const struct event *event = resolved->event;
    const struct wire_fault *fault = event->sample.fault;
    struct thread *thread = threads_get(&stages->model, resolved->program, event->tid);
    struct crash crash = {.thread = threads_publish(&stages->model, thread),
                          .stack = resolved->stack,
                          .time_ns = event->time_ns,
                          .signal = fault->signal,
                          .has_address = fault->signal_code > 0 && fault->signal_code != SI_KERNEL,
                          .address = fault->address};
    stages->sink->put_crash(stages->sink, &crash);
}

static void on_sample(void *context, const struct resolved_sample *resolved) {
    struct stages *stages = context;
    if (resolved->event->type == EVENT_CRASH)
        put_crash(stages, resolved);
    else
        metrics_on_resolved(stages->metrics, resolved);
}

static void on_location(void *context, location_handle location) {
    struct stages *stages = context;
    stages->sink->put_location(stages->sink, location);
}

struct resolver_listener stages_listener(struct stages *stages) {
    return (struct resolver_listener){stages, on_sample, on_location};
}

void stages_take_event(struct stages *stages, struct event *event) {
    if (event->type == EVENT_BEGIN && event->program.is_placed) metrics_on_placed_program(stages->metrics);
    if (model_take_event(&stages->model, event)) return;
    struct program *sender = model_sender_of(&stages->model, event);
    if (!sender) {
        if (!metrics_on_event(stages->metrics, NULL, event)) model_note_stray_event(&stages->model);
    } else if (event->type == EVENT_SAMPLE) {
        if (stages->model.takes_no_samples) return;
        model_on_sample(&stages->model, sender, event->tid);
        metrics_take_sample(stages->metrics, sender, event);
    } else if (event->type == EVENT_CRASH) {
        resolver_take_sample(stages->resolver, sender, event, false);
    } else if (!resolver_take_event(stages->resolver, sender, event)) {
        metrics_on_event(stages->metrics, sender, event);
    }
}
