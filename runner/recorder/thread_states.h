// Divides each thread's lifetime, in a threading run: running, waiting, ready to run, and the unobserved
// rest.
#ifndef TICKPROF_RECORDER_THREAD_STATES_H
#define TICKPROF_RECORDER_THREAD_STATES_H

#include "recorder/model.h"

// Keeps the thread's slot, of which the last copy counts. `process` may be NULL.
void thread_states_on_slot(struct recorder *recorder, struct process *process,
                           const struct wire_wait_state *state);

// Writes the long waits that are under way, for a reader who comes before their end. Such a row is dropped
// when the wait has ended.
void thread_states_save_unfinished(struct recorder *recorder);

// These write all that a thread has left, and its parts. They do nothing the second time.
void thread_states_close(struct recorder *recorder, struct program *program, struct thread *thread,
                         uint64_t end_ns);
void thread_states_close_all(struct recorder *recorder, struct program *program, uint64_t end_ns);

#endif
