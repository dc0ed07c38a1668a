// What is particular to one metric. A plain one, a value on a stack, is a word in wire/metrics.h and a file
// here:
//
//     #include "metrics/ops.h"
//
//     const struct metric_ops faults_ops = {
//         .metric = {"faults", "Faults", METRIC_EVENTS, METRIC_SUM},
//         .analyses = ANALYSIS_FAULTS,
//     };
#ifndef TICKPROF_METRICS_OPS_H
#define TICKPROF_METRICS_OPS_H

#include "resolver/resolver.h"
#include "sink/sink.h"

// What a metric works with. It lasts as long as the metric's state.
struct metric_context {
    const struct metric *metric;
    size_t slot; // Its own, in each program and thread.
    struct model *model;
    struct resolver *resolver;
    struct catalog *catalog;
    struct sink *sink; // May change between two calls.
};

// A sample on its way to the sink.
struct arriving_sample {
    struct sample sample;
    struct thread *thread;
    const struct sample_event *event;
    const struct merged_stack *merged;
};

// Any function may be NULL. `state` is what `create` has returned.
struct metric_ops {
    struct metric metric;  // Without a name for what only adds to other metrics' samples, as tasks do.
    analysis_set analyses; // Any of these turns it on. Zero for always.

    bool is_sent_by_hooks; // Rather than by a signal.

    void *(*create)(const struct metric_context *context);
    void (*free)(void *state);

    // Whether to take one of its samples at all. Comes before the work of finding its stack.
    bool (*admits)(void *state, struct program *sender, const struct event *event);

    // Sees, and may add to, the samples of every metric.
    void (*on_any_sample)(void *state, struct arriving_sample *arriving);

    // Puts one of its own samples into the sink. Without this they go there as they are.
    void (*on_sample)(void *state, struct arriving_sample *arriving);

    // Gets the events that neither the model nor the resolver knows, and returns whether it has dealt with
    // this one. `sender` is NULL for an event of the runner's, or of a process that is unknown.
    bool (*on_event)(void *state, struct program *sender, const struct event *event);

    // As in model_observer.
    void (*on_pause)(void *state, uint64_t start_ns);
    void (*on_process_end)(void *state, struct program *program, uint64_t end_ns);
    void (*on_thread_end)(void *state, struct thread *thread, uint64_t end_ns);
    void (*on_program_end)(void *state, struct program *program);

    void (*answer)(void *state, struct batch *batch); // After each batch: what goes back to the source.
    void (*sweep)(void *state);                       // About once a second.
    void (*flush)(void *state);                       // Put what has been kept back: it is about to be saved.
    void (*on_run_end)(void *state);                  // Before the last flush.

    // Once the period's data are safe, so it may read files that can stall.
    void (*review_period)(void *state, const struct period *period);
};

#endif
