// Turns a thread's sums of waits (wire/waits.h) into samples.
#ifndef TICKPROF_METRICS_WAIT_SUMS_H
#define TICKPROF_METRICS_WAIT_SUMS_H

#include "metrics/wait/locks.h"

// The metric's state.
struct waits {
    const struct metric_context *context;
    int64_t total;                 // Of all elapsed times and counts.
    VECTOR(uint64_t) ended_owners; // Of slots in the table of waits, for the next answer.
};

// In the thread's slot.
struct waiter {
    struct map call_sites;   // The last stack of each.
    struct map pending;      // Sums that came without a stack and are still small, by call site and lock.
    int64_t waiting_ns;      // In its samples.
    uint64_t last_wait_ns;   // When the last of its known waits ended.
    stack_handle last_stack; // Of any metric.

    // Of its last sample of CPU time. The stack ends with the innermost frame of a runtime.
    stack_handle tick_stack;
    const struct scope *tick_scope;

    // See thread_states.h.
    struct wait_state_event *state; // Or NULL.
    bool has_unfinished_sample, is_closed;
};

struct wait_sample {
    struct sample sample; // Without its `wait`.
    struct wait_detail detail;
};

// Makes it if it is new.
struct waiter *sums_waiter_of(const struct waits *waits, struct thread *thread);

// NULL for a thread that has had neither a sample nor a wait.
static inline struct waiter *sums_find_waiter(const struct waits *waits, const struct thread *thread) {
    return thread->slots[waits->context->slot];
}

void sums_free_waiter(struct waits *waits, struct thread *thread);

// Sees the samples of every metric.
void sums_note_stack(struct waits *waits, const struct arriving_sample *arriving);

// A sum with its stack, and one without.
void sums_on_sample(struct waits *waits, const struct arriving_sample *arriving);
void sums_add(struct waits *waits, struct thread *thread, const struct wire_wait_sum *sum);

// Puts what is pending.
void sums_flush(struct waits *waits, struct thread *thread);

// The sample that a sum would get, with pauses left out.
struct wait_sample sums_sample_of(struct waits *waits, struct thread *thread,
                                  const struct wire_wait_sum *sum);
void sums_put(const struct waits *waits, struct wait_sample *wait);

// Returns the sum's lock, or NULL, which then knows of this wait or hold if it is its latest.
struct known_lock *sums_note_turn(struct waits *waits, struct thread *thread,
                                  const struct wire_wait_sum *sum);

#endif
