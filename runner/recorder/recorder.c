#include "recorder/recorder.h"

#include "base/clock.h"
#include "base/command_line.h"
#include "base/memory.h"
#include "common/arch/cpu.h"
#include "model/endings.h"
#include "model/events.h"
#include "model/periods.h"
#include "model/titles.h"
#include "model/tree.h"
#include "recorder/built_in_metrics.h"
#include "recorder/figures.h"
#include "recorder/stages.h"

#include <sys/param.h>
#include <sys/utsname.h>

#define SWEEP_EVERY_NS NS_PER_SECOND

struct recorder {
    struct run run;
    struct stages stages;
    struct figures figures;
    struct period last_period;
    uint64_t next_sweep_ns;
    bool is_asked_to_stop;
};

static const struct metric_ops *const *metrics_of(const struct recorder_options *options) {
    return options->metrics ? options->metrics : built_in_metrics;
}

static struct run describe_run(const struct recorder_options *options) {
    struct utsname machine = {0};
    uname(&machine);
    uint64_t start_unix_ns = clock_read_ns(CLOCK_REALTIME) - (clock_now_ns() - options->start_ns);
    struct run run = {.command = command_line_join(options->command),
                      .host = memory_copy_string(machine.nodename),
                      .architecture = ARCH_NAME,
                      .source = options->capabilities.source_name,
                      .start_ns = options->start_ns,
                      .start_unix_ns = (int64_t)start_unix_ns,
                      .interval_ns = options->interval_ns,
                      .tick_ns = options->tick_ns,
                      .rank = options->rank,
                      .analyses = options->analyses};
    metrics_describe(metrics_of(options), &run);
    const struct counter_list *counters = options->capabilities.counters;
    for (size_t index = 0; counters && index < counters->count; index++)
        if (counters->items[index].is_sampled) VECTOR_PUSH(&run.metrics, &counters->items[index].metric);
    return run;
}

static void free_run(struct run *run) {
    free(run->command);
    free(run->host);
    VECTOR_FREE(&run->metrics);
}

void recorder_announce(struct sink *sink, const struct recorder_options *options) {
    struct run run = describe_run(options);
    sink->put_run(sink, &run, NULL);
    free_run(&run);
}

// All but the resolver starts afresh.
static void begin_run(struct recorder *recorder, struct sink *sink, const struct recorder_options *options) {
    struct stages *stages = &recorder->stages;
    *recorder = (struct recorder){.run = describe_run(options),
                                  .stages.resolver = stages->resolver,
                                  .figures.usage = options->usage,
                                  .next_sweep_ns = options->start_ns + SWEEP_EVERY_NS};
    const struct metric_ops *const *metrics = metrics_of(options);
    size_t resolver_slot = metrics_count(metrics);
    stages->model = (struct model){.run = &recorder->run,
                                   .source = options->capabilities,
                                   .observer = stages_observer(stages),
                                   .probe = options->probe ? *options->probe : probe_of_kernel,
                                   .slot_count = resolver_slot + 1,
                                   .now_ns = options->start_ns};
    if (!stages->resolver)
        stages->resolver = resolver_create(&(struct resolver_options){
            &stages->model, resolver_slot, options->search_folders, stages_listener(stages)});
    stages->metrics = metrics_create(metrics, &stages->model, stages->resolver);
    stages->cpu = &metrics[WIRE_METRIC_cpu]->metric;
    recorder_set_sink(recorder, sink);

    model_set_paused(&stages->model, options->starts_paused);
    if (options->main_id)
        tree_add_main(&stages->model, options->main_id, options->main_pid, options->command,
                      options->main_verdict);
}

static void forget_run(struct recorder *recorder) {
    tree_free(&recorder->stages.model);
    metrics_free(recorder->stages.metrics);
    free_run(&recorder->run);
}

struct recorder *recorder_create(struct sink *sink, const struct recorder_options *options) {
    struct recorder *recorder = memory_zeroed(1, sizeof *recorder);
    begin_run(recorder, sink, options);
    return recorder;
}

void recorder_repeat(struct recorder *recorder, const struct recorder_options *options) {
    forget_run(recorder);
    begin_run(recorder, recorder->stages.sink, options);
}

void recorder_free(struct recorder *recorder) {
    if (!recorder) return;
    forget_run(recorder);
    resolver_free(recorder->stages.resolver);
    free(recorder);
}

void recorder_set_sink(struct recorder *recorder, struct sink *sink) {
    struct stages *stages = &recorder->stages;
    stages->sink = sink;
    metrics_set_sink(stages->metrics, sink);
    sink->put_run(sink, &recorder->run, resolver_catalog(stages->resolver));
    tree_publish_again(&stages->model);
}

static void set_time(struct recorder *recorder, uint64_t time_ns) {
    recorder->stages.model.now_ns = MAX(time_ns, recorder->run.start_ns);
}

// For what was read from /proc ahead of the events.
static void catch_up(struct stages *stages, uint64_t time_ns) {
    resolver_catch_up(stages->resolver, time_ns);
    model_catch_up(&stages->model, time_ns);
}

void recorder_take(struct recorder *recorder, struct batch *batch) {
    struct stages *stages = &recorder->stages;
    struct model *model = &stages->model;
    model_note_losses(model, &batch->losses);
    VECTOR_EACH (event, &batch->events) {
        // A stray write to the pool can upset the sender's clock.
        if (event->time_ns < recorder->run.start_ns || event->time_ns > batch->complete_until_ns)
            event->time_ns = batch->complete_until_ns;
        set_time(recorder, event->time_ns);
        catch_up(stages, model->now_ns);
        if (event->type == EVENT_STOP)
            recorder->is_asked_to_stop = true;
        else
            stages_take_event(stages, event);
    }
    set_time(recorder, batch->complete_until_ns);
    model_end_batch(model, batch);
    catch_up(stages, model->now_ns);
    resolver_answer(stages->resolver, batch);
    metrics_answer(stages->metrics, batch);

    if (model->now_ns >= recorder->next_sweep_ns) {
        endings_sweep(model);
        titles_poll_all(model, false);
        metrics_sweep(stages->metrics);
        resolver_sweep(stages->resolver);
        recorder->next_sweep_ns = model->now_ns + SWEEP_EVERY_NS;
    }
    figures_poll_if_due(&recorder->figures, model, stages->sink);
}

static void put_note(void *context, const struct note *note) {
    struct sink *sink = context;
    sink->put_note(sink, note);
}

void recorder_flush(struct recorder *recorder) {
    const struct model *model = &recorder->stages.model;
    struct sink *sink = recorder->stages.sink;
    metrics_flush(recorder->stages.metrics);
    if (model->knows_run_queue)
        sink->put_figure(sink, FIGURE_RUN_QUEUE,
                         (struct measure){(double)model->run_queue_ns / NS_PER_SECOND, .is_known = true,
                                          .is_lower_bound = true});
    sink->put_time(sink, model->now_ns);
    notes_visit(&model->notes, put_note, sink);
}

void recorder_stop_sampling(struct recorder *recorder) { recorder->stages.model.takes_no_samples = true; }

bool recorder_is_asked_to_stop(const struct recorder *recorder) { return recorder->is_asked_to_stop; }

static void put_period(struct recorder *recorder, struct period period) {
    recorder->last_period = period;
    recorder->stages.sink->end_period(recorder->stages.sink, &period);
    recorder_flush(recorder);
}

void recorder_end_period(struct recorder *recorder) {
    put_period(recorder, periods_settle(&recorder->stages.model));
}

void recorder_finish(struct recorder *recorder, uint64_t end_ns, int main_wait_status) {
    struct stages *stages = &recorder->stages;
    figures_poll_last(&recorder->figures, &stages->model);
    set_time(recorder, end_ns);
    titles_poll_all(&stages->model, true);
    catch_up(stages, UINT64_MAX);
    struct period period = periods_settle_last(&stages->model, main_wait_status == RECORDER_STILL_RUNNING);
    model_set_paused(&stages->model, false);
    metrics_on_run_end(stages->metrics);
    put_period(recorder, period);
}

void recorder_review_period(struct recorder *recorder) {
    figures_put(&recorder->figures, &recorder->stages.model, recorder->stages.sink);
    metrics_review_period(recorder->stages.metrics, &recorder->last_period);
}

void recorder_abandon(struct recorder *recorder, uint64_t end_ns, int main_wait_status) {
    set_time(recorder, end_ns);
    if (main_wait_status != RECORDER_STILL_RUNNING)
        endings_tell_main(&recorder->stages.model, main_wait_status);
    recorder->stages.sink->put_time(recorder->stages.sink, recorder->stages.model.now_ns);
}

struct symbolizer *recorder_symbolizer(const struct recorder *recorder) {
    return resolver_symbolizer(recorder->stages.resolver);
}
