// The metrics of one run. Passes each call on to those that are turned on.
#ifndef TICKPROF_METRICS_METRICS_H
#define TICKPROF_METRICS_METRICS_H

#include "metrics/ops.h"

// A list has each wire_metric at its own index, then any others, and ends with NULL. Each entry takes the
// slot of its index.
size_t metrics_count(const struct metric_ops *const *list);

// Lists in the run those that its analyses turn on.
void metrics_describe(const struct metric_ops *const *list, struct run *run);

struct metrics;

struct metrics *metrics_create(const struct metric_ops *const *list, struct model *model,
                               struct resolver *resolver);
void metrics_free(struct metrics *metrics);

// Before any of the calls below.
void metrics_set_sink(struct metrics *metrics, struct sink *sink);

// Hands an EVENT_SAMPLE to the resolver, if its metric wants it...
void metrics_take_sample(struct metrics *metrics, struct program *program, const struct event *event);

// ...and takes it from there to the sink.
void metrics_on_resolved(struct metrics *metrics, const struct resolved_sample *resolved);

// These are as in metric_ops.
bool metrics_on_event(struct metrics *metrics, struct program *sender, const struct event *event);
void metrics_on_placed_program(struct metrics *metrics);
void metrics_on_pause(struct metrics *metrics, uint64_t start_ns);
void metrics_on_process_end(struct metrics *metrics, struct program *program, uint64_t end_ns);
void metrics_on_thread_end(struct metrics *metrics, struct thread *thread, uint64_t end_ns);
void metrics_on_program_end(struct metrics *metrics, struct program *program);
void metrics_answer(struct metrics *metrics, struct batch *batch);
void metrics_sweep(struct metrics *metrics);
void metrics_flush(struct metrics *metrics);
void metrics_on_run_end(struct metrics *metrics);
void metrics_review_period(struct metrics *metrics, const struct period *period);

#endif
