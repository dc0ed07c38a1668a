// Turns a thread's sums of waits (wire/waits.h) into rows.
#ifndef TICKPROF_RECORDER_WAITS_H
#define TICKPROF_RECORDER_WAITS_H

#include "recorder/model.h"

struct waiter {
    struct map places;  // The last stack of each.
    struct map pending; // Sums that came without a stack and are still small, by place and lock.
    int64_t waiting_ns; // In its rows.

    // See thread_states.h.
    struct wire_wait_slot slot;
    size_t sum_count;
    uint32_t unfinished_id;
};

struct wait {
    uint32_t id, thread_id, stack_id, scope_id, lock_id;
    enum wait_kind kind;
    int64_t start_ns, end_ns, count, weight_ns, elapsed_ns, longest_ns;
};

// Adds it as a sample, or updates the one of its id.
void waits_put(struct recorder *recorder, struct wait *wait);

// Makes it if it is new.
struct waiter *waits_of(struct thread *thread);

// `stack` is without our own frames, and `row` has its thread, stack and scope.
void waits_on_sample(struct recorder *recorder, struct program *program, struct thread *thread,
                     const struct wire_wait_sum *sum, const struct woven_stack *stack,
                     const struct sample_row *row);
void waits_on_sum(struct recorder *recorder, struct program *program, struct thread *thread,
                  const struct wire_wait_sum *sum);

// The row that a sum would get, with pauses left out.
struct wait waits_row_of(struct recorder *recorder, struct program *program, struct thread *thread,
                         const struct wire_wait_sum *sum);

// Returns the sum's lock, or NULL, which then knows of this wait or hold if it is its latest.
struct lock *waits_note_turn(struct recorder *recorder, struct program *program, const struct thread *thread,
                             const struct wire_wait_sum *sum);

// Writes what is pending.
void waits_flush(struct recorder *recorder, struct program *program, struct thread *thread);

void waits_free(struct recorder *recorder, struct thread *thread);

#endif
