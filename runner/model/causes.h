// Decides from evidence why time has no samples.
#ifndef TICKPROF_MODEL_CAUSES_H
#define TICKPROF_MODEL_CAUSES_H

#include "model/model.h"

// The CPU time that one tick's sample stands for.
static inline uint64_t causes_step_ns(const struct model *model) {
    return (uint64_t)(model->run->interval_ns > model->run->tick_ns ? model->run->interval_ns
                                                                    : model->run->tick_ns);
}

// The most by which the samples of so many threads are off by chance.
uint64_t causes_chance_ns(const struct model *model, uint64_t thread_count);

// The thread has reported a gap, perhaps for a thread that it makes.
void causes_on_gap(struct program *program, int tid, enum wire_gap_cause gap);

// What has kept all of the program's time since then from being sampled; or CAUSE_UNKNOWN.
enum unsampled_cause causes_of_all(const struct model *model, const struct program *program,
                                   uint64_t since_ns);

// For a thread that is short of samples. Keeps what it finds, for time that no reading covers.
void causes_examine(struct model *model, struct thread *thread, const struct thread_reading *reading);

// These never give CAUSE_UNKNOWN. The first is for `cpu_ns` that a thread lacks; the second for what a
// program lacks beyond its threads.
enum unsampled_cause causes_of_thread(const struct model *model, const struct thread *thread,
                                      uint64_t cpu_ns);
enum unsampled_cause causes_of_rest(const struct model *model, const struct thread *first_thread,
                                    const struct stretch *stretch, uint64_t cpu_ns);

#endif
