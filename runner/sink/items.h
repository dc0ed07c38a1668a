// What leaves the recorder, besides the model's own objects. Times are on CLOCK_MONOTONIC.
#ifndef TICKPROF_SINK_ITEMS_H
#define TICKPROF_SINK_ITEMS_H

#include "code/catalog/stacks.h"
#include "domain/data.h"
#include "domain/metric.h"
#include "model/objects.h"

// No sum that a sink is given may be larger.
#define SINK_MAX_TOTAL (INT64_C(1) << 61)

// Named work, from tickprof.h, ITT or `tickprof control`, with its totals so far.
struct task {
    enum task_kind kind;
    const char *domain, *name;
    int64_t count, elapsed_ns, min_ns, max_ns;
    double value; // A counter's last.
};

// The tasks that were open at a sample.
struct scope {
    const struct scope *outer; // Or NULL.
    const struct task *task;
};

// One instance of a task, which stands for `weight` of them.
struct span {
    const struct task *task;
    const struct thread *thread; // That ended it; NULL for one of the whole run.
    uint64_t start_ns, duration_ns, weight;
    double value;
};

// What threads have waited on.
struct lock {
    const struct program *program;
    uint64_t address;
    char *name;          // Or NULL.
    stack_handle stack;  // Where it was first seen in use; or zero.
    bool is_initialiser; // The stack is instead the call that initialised it.
};

// What a sample of time off the CPU adds to its value.
struct wait_detail {
    enum wait_kind kind;
    const struct lock *lock; // Or NULL.
    int64_t count, elapsed_ns, longest_ns;
};

// Data that time has gone to, in whichever process of the run.
struct data_object {
    enum data_kind kind;
    char *name;         // A variable's or a thread's; or NULL.
    char *path;         // Of a variable's module, or of a mapped file; or NULL.
    stack_handle stack; // That allocated it; or zero.
    uint64_t address;   // Of a variable in its module.
    uint64_t size;      // The largest that it was seen to have; zero where unknown.
    uint64_t block_size;
};

// One instruction's use of an object.
struct access {
    const struct data_object *object;
    location_handle location; // Or zero.
    bool is_exact;            // Otherwise the object has been inferred.
};

struct sample {
    const struct metric *metric; // One of the run's.
    int64_t value;
    const struct thread *thread;
    stack_handle stack;
    const struct scope *scope; // Or NULL.
    enum sample_kind kind;
    enum cpu_mode mode;
    uint64_t time_ns;
    uint64_t start_ns;              // The value lies evenly between this and `time_ns`; or zero.
    const struct wait_detail *wait; // Or NULL.
    const struct access *access;    // Or NULL.
    int64_t count;                  // Of a sum of kept blocks: how many, and the variance of `value`. A fall
    double squares;                 // takes both back.

    // For a sample of something that is still under way: any address, under which the next sample replaces it
    // and drop_sample finds it. Otherwise NULL.
    const void *provisional_key;
};

// One thread's periodic samples after `start_ns` and up to `end_ns`, and what it has there on one label.
struct sample_span {
    const struct metric *metric;
    const struct thread *thread;
    uint64_t start_ns, end_ns;
    stack_handle label;
};

// The parts of a thread's life, less pauses.
struct thread_states {
    int64_t running_ns, waiting_ns, ready_ns, unobserved_ns;
};

struct crash {
    const struct thread *thread;
    stack_handle stack;
    uint64_t time_ns;
    int signal;
    bool has_address; // That the fault names.
    uint64_t address;
};

#endif
