// A program's threads. One gets a row only once something refers to it.
#ifndef TICKPROF_RECORDER_THREADS_H
#define TICKPROF_RECORDER_THREADS_H

#include "recorder/model.h"

// Makes it if it is new.
struct thread *threads_get(struct recorder *recorder, struct program *program, int tid);
uint32_t threads_row_id(struct recorder *recorder, struct program *program, struct thread *thread);

void threads_write(struct recorder *recorder, struct program *program, struct thread *thread);

void threads_on_name(struct recorder *recorder, struct process *process,
                     const struct wire_thread_name *named);
void threads_on_end(struct recorder *recorder, struct process *process, const struct wire_thread_end *end);

// `process` may be NULL. The sum for all threads is the figure 'run_queue_seconds'.
void threads_on_run_queue(struct recorder *recorder, struct process *process,
                          const struct event_run_queue *reading);
void threads_write_run_queue(struct recorder *recorder);

// Ends those that were kept for samples that have now been stored.
void threads_end_waiting(struct recorder *recorder, struct program *program);

// Their locks go too. With a time of zero they are left without an end.
void threads_end_all(struct recorder *recorder, struct program *program, uint64_t time_ns);

#endif
