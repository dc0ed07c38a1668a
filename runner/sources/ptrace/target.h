// One process that the tracer follows, and the events that describe it. Private to this folder.
#ifndef TICKPROF_SOURCES_PTRACE_TARGET_H
#define TICKPROF_SOURCES_PTRACE_TARGET_H

#include "base/map.h"
#include "os/proc.h"
#include "sources/ptrace/mapped_code.h"
#include "sources/ptrace/stop.h"

struct tracer_options {
    const struct source_request *request;
    struct collector *collector;
    pid_t main_pid;
};

struct target_thread {
    uint64_t baseline_ns, cpu_ns; // Its clock when the run began, and at the last poll.
    uint64_t counted_ns;          // What samples have stood for.
    uint64_t turns, asked_turns;  // On a CPU: by the last poll, and by the one that asked for a stop.
    uint64_t last_seen;           // The number of a poll.
    char name[sizeof((struct proc_stat){0}.name)];
};

struct target {
    const struct tracer_options *options;
    uint64_t id, parent_id;
    pid_t pid;
    bool is_sampled;
    struct proc_stat status;                    // As last read.
    uint64_t cpu_ns;                            // The same.
    uint64_t baseline_ns, children_baseline_ns; // What its clocks show of the time before the run.
    struct map threads;                         // By tid.
    uint64_t poll_count;
    struct mapped_code code;
};

// Announces it. `is_older` says that it was running before the run began.
struct target *target_create(const struct tracer_options *options, pid_t pid, uint64_t id, uint64_t parent_id,
                             bool is_older);
void target_free(struct target *target);

// Reads its clocks, and adds to `due` the threads that are running and have earned a sample. During a pause
// their time is reported as skipped instead. False once it has ended.
bool target_poll(struct target *target, bool is_paused, pid_list *due);

// Call it before asking a due thread to stop. More polls may pass until that stop is reported.
void target_expect_stop(struct target *target, pid_t tid);

// Whether the thread had to be given a CPU between the poll that found it due and its stop.
bool target_was_off_cpu(const struct target *target, pid_t tid, const struct proc_schedule *at_stop);

// Sends a sample that was taken of one of its threads, with the weight that the thread has earned.
void target_send_sample(struct target *target, pid_t tid, const struct stop_copy *copy, uint64_t cpu_ns);

void target_give_up(struct target *target); // It cannot be traced, at least until its next exec.
void target_send_last_clocks(const struct target *target, bool has_ended);

#endif
