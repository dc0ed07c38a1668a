// Processes, the programs that they run, and their threads. Times are on CLOCK_MONOTONIC.
//
// An object is freed when it has ended and nothing refers to it any more: a thread keeps its program, a
// program its process, and a live process its parent.
#ifndef TICKPROF_MODEL_OBJECTS_H
#define TICKPROF_MODEL_OBJECTS_H

#include "base/map.h"
#include "domain/kinds.h"
#include "model/shortfall.h"
#include "wire/records.h"

enum { STATUS_UNKNOWN = -1 };

// See thread_names.h.
struct thread_name {
    char text[WIRE_MAX_THREAD_NAME]; // Empty while the thread goes by its program's name.
    enum name_source { NAME_INHERITED, NAME_FROM_KERNEL, NAME_FROM_RUNTIME } source;
    uint64_t sample_count, last_sample_ns; // Under this name.
};

// See thread_accounts.h.
struct thread_account {
    struct shortfall shortfall;
    bool has_base;
    uint64_t base_ns;           // What its clock showed before the program's timers.
    uint64_t unsampled_ns;      // That has its label.
    uint64_t labelled_ahead_ns; // The part of that which the next tick's sample may stand for too.
    uint64_t settled_ns;        // The part that it had at clock_readings_settle_thread.
    uint64_t last_tick_ns;      // When it last had such a sample.
    uint64_t fine_since_ns;
    uint64_t read_ns, read_cpu_ns, read_turns;

    // The evidence for causes.h.
    bool is_stranger; // Only the kernel has told of it.
    bool has_gap, is_fine, is_paced;
    enum unsampled_cause finding;
    uint64_t found_ns;
};

struct thread {
    struct program *program;
    unsigned references;
    int tid;
    struct thread_name name;
    uint64_t start_ns, end_ns; // The end is zero while unknown...
    uint64_t cpu_ns;           // ...and so is its clock.
    bool has_own_clock;        // `cpu_ns` is known, and holds no time from before its start.
    bool is_followed;          // The source has seen it begin.
    bool is_published;         // See threads_publish.
    uint64_t deferred_end_ns;  // See threads_defer_ends.

    uint64_t in_step_ns; // Since when it is in step with the tick, if no other clock can sample it.

    bool has_samples;
    uint64_t sampled_ns, skipped_ns; // The CPU time of its samples, and of those that pauses skipped.
    uint64_t last_sample_ns;         // When the last of either was taken.
    uint64_t run_queue_ns;           // As last read, since the kernel made the thread.
    uint64_t ready_ns;               // The part of that within the run.
    struct thread_account account;

    void *slots[]; // For the state of later stages. Each starts as NULL.
};

// What is known of a program's CPU time. See accounts.h.
struct program_account {
    bool has_timers;
    bool has_gap;                 // Some of its time is known to have had no timer.
    uint64_t timers_cpu_ns;       // The process's clock when the start-up was over.
    struct shortfall start_up;    // The part of that which has no label yet...
    struct shortfall before_exec; // ...and that of the placeholder which this program has taken over.
    uint64_t sampled_ns;          // With the samples that pauses skipped.
    uint64_t unsampled_ns;        // That has its label.
    uint64_t relabelled_ns;       // The part of that which is teardown, or which estimates have replaced.
    int64_t left_ns;              // Its differences that have gone to the leftovers.
    struct shortfall shortfall;   // Beyond its threads'.
    uint64_t rest_taken_ns;       // What has been taken from that for good.
    uint64_t labelled_blindly_ns; // Of that, what may yet turn up on a thread's clock.

    struct pause_reading read; // When the process's clock was last known.
    bool is_idle;              // It stood still until then.
    uint64_t last_sample_ns;
    struct stretch silence; // The longest between two samples since `read`.
    uint64_t threads_read_ns;
    bool threads_fall_short; // At that reading.

    // The evidence for causes.h.
    enum unsampled_cause gap;
    bool is_late, has_strangers, is_killed;
    uint64_t thread_count; // Of all that it has had.
    uint64_t ends_with_clock, ends_without_clock, last_end_ns;
};

// See titles.h.
struct program_title {
    char *text;           // NULL where it has none.
    char *first_argument; // As the program got it; NULL where unknown.
    uint64_t read_ns;     // When it was last looked at, or zero.
    uint64_t lead_ns;     // How much longer `text` has been seen than other titles.
};

struct program {
    struct process *process;
    unsigned references;
    char *name, *command;
    struct program_title title;
    char *not_sampled; // Why, as words that follow "it"; or NULL.
    uint64_t start_ns;
    bool is_placeholder; // What the process is between fork and exec. The next program may take it over.
    bool is_placed;      // It has the placed sampler in place of the preload.
    bool has_published_threads;
    struct map threads; // By tid.
    bool defers_ends;
    VECTOR(int) deferred_tids;
    struct program_account account;
    uint64_t most_anonymous_bytes; // The most that the metric `resident` has read, with inherited pages.

    void *slots[]; // As a thread's.
};

// An exec that has been announced, and has neither failed nor arrived.
struct pending_exec {
    char *name, *command; // NULL where there is none.
    enum wire_verdict verdict;
    uint64_t time_ns, cpu_ns;
    char *refusal; // As in an EVENT_REFUSED; or NULL.

    struct shortfall shortfall; // What the process has used since, until `read`.
    struct pause_reading read;
    uint64_t read_cpu_ns;
};

// What a process has said at its exit.
struct exit_report {
    bool has_come;
    int code;
    uint64_t time_ns, cpu_ns, children_cpu_ns;
};

// What is known of a process's CPU time beyond its program's.
struct process_account {
    int64_t paused_ns;           // The part that is left out.
    uint64_t booked_ns;          // The part that is in the run's total.
    uint64_t reaped_children_ns; // Of children whose usage it was seen to collect.
    uint64_t exited_children_ns; // Of the other children that have ended.
    uint64_t silent_children_ns; // The part of the reaped ones' that sent nothing.
    uint64_t read_cpu_ns;        // Its clock at the last reading.
    bool has_had_threads;

    // When it has collected the time of children that were never seen.
    struct shortfall unseen_children;
    struct pause_reading children_read;
    uint64_t children_asked_ns, cpu_at_children_ns;
};

struct process {
    uint64_t id, parent_id;  // As events name them.
    uint64_t serial;         // Higher than that of any older process.
    struct process *parent;  // NULL where unknown, and once this one has ended.
    struct program *program; // NULL once it has ended, except in the main process.
    unsigned references;
    bool is_main;
    bool is_confirmed; // It is known to exist, and has been published.
    struct pending_exec exec;
    uint64_t exec_count;

    int pid;                // The one that users see; zero while unknown.
    int own_pid;            // In its own namespace.
    int outer_pid;          // In the runner's, where a call to a socket has shown it.
    uint64_t pid_namespace; // Zero for the runner's, else the id of the first process seen in it.
    struct map_key pid_key; // Its parent's namespace, and its pid there; zero while unknown.

    uint64_t start_ns, end_ns; // The end is zero while it runs.
    uint64_t gone_ns;          // When it was found to be gone without anyone having seen its end.
    enum process_state state;
    int status;      // Its exit code, the signal that killed it, or STATUS_UNKNOWN.
    bool is_settled; // Then `account.booked_ns` is all its CPU time, less pauses.
    struct exit_report exit;
    bool has_kernels_report; // At `gone_ns`, with these two:
    int wait_status;         // Negative where unknown.
    uint64_t last_cpu_ns;    // Zero where unknown.
    struct process_account account;
};

// The pid as the runner sees it, or zero.
static inline int process_outer_pid(const struct process *process) {
    return process->pid_key.first == 0 ? (int)process->pid_key.second : process->outer_pid;
}

static inline const char *thread_name(const struct thread *thread) {
    return *thread->name.text ? thread->name.text : thread->program->name;
}

#endif
