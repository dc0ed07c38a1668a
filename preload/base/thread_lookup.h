// The placed sampler's threads. A thread finds its state by its id or, within a tick, with no system call by
// the stack that it is on. Lock-free.
#ifndef TICKPROF_BASE_THREAD_LOOKUP_H
#define TICKPROF_BASE_THREAD_LOOKUP_H

#include "base/state.h"
#include "wire/placed.h"

struct placed_thread {
    struct thread_state state;
    struct range handler_stack; // Only during a tick.
    bool has_sought_stack, stack_may_grow;
    uint32_t tick_count;
    void *transfer_memory;
    uintptr_t fork_key[2]; // By which the child of a fork tells which thread it was.
};

// The two tables go together, index by index. The runner reads the first.
extern __attribute__((visibility("hidden"))) struct wire_placed_threads placed_thread_list;
extern __attribute__((visibility("hidden"))) struct placed_thread placed_threads[WIRE_MAX_THREADS];

static inline struct wire_placed_thread *thread_lookup_entry(const struct placed_thread *placed) {
    return &placed_thread_list.entries[placed - placed_threads];
}

// NULL for a thread that is not known. For such a one, `thread` is a stand-in without a tid.
struct placed_thread *thread_lookup_find(int tid);

// For a tick under a seccomp filter that forbids gettid. NULL where the timer is gone.
struct placed_thread *thread_lookup_by_timer(int timer);

// Around a tick's work, on a stack that only this thread uses.
void thread_lookup_begin_tick(struct placed_thread *placed, struct range stack);
static inline void thread_lookup_end_tick(struct placed_thread *placed) { placed->handler_stack.end = 0; }

#endif
