// Divides each thread's lifetime: running, waiting, ready to run, and the unobserved rest.
#ifndef TICKPROF_METRICS_WAIT_THREAD_STATES_H
#define TICKPROF_METRICS_WAIT_THREAD_STATES_H

#include "metrics/wait/sums.h"

// Keeps the copy of the thread's slot in the table of waits. The last one counts.
void thread_states_update(struct waits *waits, struct thread *thread, const struct wait_state_event *state);

// Puts the long waits that are under way, for a reader who comes before their end. Such a sample is dropped
// when the wait has ended.
void thread_states_put_unfinished(struct waits *waits);

// These put all that a thread has left, and its parts. They do nothing the second time.
void thread_states_close(struct waits *waits, struct thread *thread, uint64_t end_ns);
void thread_states_close_all(struct waits *waits, struct program *program, uint64_t end_ns);

#endif
