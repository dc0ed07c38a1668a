// A program's threads.
#ifndef TICKPROF_MODEL_THREADS_H
#define TICKPROF_MODEL_THREADS_H

#include "model/model.h"

static inline struct thread *threads_find(const struct program *program, int tid) {
    return map_get_pointer(&program->threads, MAP_KEY(tid, 0));
}

// Makes it if it is new.
struct thread *threads_get(struct model *model, struct program *program, int tid);

// The observer hears only of threads that something refers to, so call this before a sample or a span does.
// Returns the thread.
struct thread *threads_publish(struct model *model, struct thread *thread);

// `cpu_ns` is the thread's clock, or zero.
void threads_on_end(struct model *model, struct program *program, int tid, uint64_t cpu_ns);

// `delay_ns` counts from when the kernel made the thread.
void threads_on_run_queue(struct model *model, struct program *program, int tid, uint64_t delay_ns);

// Between these two, while some of the program's samples are held back, its threads outlive their ends.
void threads_defer_ends(struct program *program);
void threads_end_deferred(struct model *model, struct program *program);

// With a time of zero they are left without an end.
void threads_end_all(struct model *model, struct program *program, uint64_t time_ns);

#endif
