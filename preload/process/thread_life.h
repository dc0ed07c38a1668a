// Sets a thread up for sampling, and takes that down when it ends.
#ifndef TICKPROF_PROCESS_THREAD_LIFE_H
#define TICKPROF_PROCESS_THREAD_LIFE_H

#include "base/state.h"

#include <pthread.h>

// For the constructor, in this order. `arguments` is the array on the main thread's stack.
void thread_life_start(char **arguments);
void thread_life_start_timer(void);

void thread_life_restart_after_fork(void);

// What a creator passes to a new thread. It lies in the signal stack that the thread will get.
struct thread_plan {
    union {
        void *(*posix)(void *);
        int (*c11)(void *);
    } routine;
    void *argument;
    void *signal_stack;
    struct range given_stack; // Where the program supplies the stack.
    size_t stack_size;
    uint64_t marker_hides, holes_before;
};

// NULL where the thread should start as it is. `attributes` may be NULL.
struct thread_plan *thread_life_plan(const pthread_attr_t *attributes);
void thread_life_cancel_plan(struct thread_plan *plan);

// The first call of a new thread. The plan's memory is no longer the caller's to read afterwards.
void thread_life_begin(const struct thread_plan *plan);

// For a thread that libc made by itself. Does nothing for a known one. May allocate.
void thread_life_adopt(void);

// As `task_memory` in host.h. It is freed when the thread ends, even in one that the library has not met.
void *thread_life_task_memory(bool may_create);

// The child of a vfork cannot unmap the environment that it execs with. This frees the calling thread's last.
extern _Thread_local struct range thread_life_exec_leftover;
void thread_life_free_exec_leftover(void);

// Zero for a thread that has ended.
int thread_life_tid_of(pthread_t handle);

#endif
