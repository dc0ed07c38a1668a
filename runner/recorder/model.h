// What the recorder knows of the run so far. Private to this folder. It holds only what is alive: the rest is
// in the profile.
#ifndef TICKPROF_RECORDER_MODEL_H
#define TICKPROF_RECORDER_MODEL_H

#include "base/map.h"
#include "code/image/address_space.h"
#include "code/reader.h"
#include "recorder/notes.h"
#include "recorder/recorder.h"

struct thread {
    struct thread_row row; // Written at its first sample.
    char name[WIRE_MAX_THREAD_NAME];
    bool has_samples;
    uint64_t ended_ns;               // While its end waits for an observation.
    uint64_t sampled_ns, skipped_ns; // Its samples, and those that pauses skipped.
    uint64_t active_ns;              // When it was last seen to run.
    uint32_t last_stack_id;
    bool is_followed;      // The library has seen it begin.
    bool has_own_clock;    // The row's CPU time is known, and holds none from before its start.
    struct waiter *waiter; // See waits.h; or NULL.
    uint64_t run_queue_ns; // As last read, since the kernel made the thread.
    uint64_t ready_ns;     // The part of that within the run.
};

// An exec that has been announced, and has neither failed nor arrived.
struct pending_exec {
    char *name, *command; // NULL where there is none.
    enum wire_verdict verdict;
    uint64_t time_ns, cpu_ns;
};

// A look at /proc/PID/maps, and the samples that wait for it. See code.h.
struct observation {
    uint64_t time_ns; // Zero where there is none.
    VECTOR(struct mapping) mappings;
    VECTOR(struct wire_sample *) samples;
    VECTOR(int) ended_tids;
};

struct handed_file {
    char *path;
    uint64_t time_ns;
    int descriptor;
};

struct pause_reading {
    bool is_paused;
    uint64_t time_ns, paused_ns; // The second is the sum of all pauses until the first.
};

// See locks.h.
struct locks {
    struct map by_address;
    VECTOR(struct lock *) all;
    size_t row_count;
};

struct program {
    struct program_row row; // Owns its name and command.
    struct address_space *space;
    struct map threads; // By tid.
    struct locks locks;
    struct observation observation;
    VECTOR(struct handed_file) handed_files; // The oldest first.
    struct language *languages[RUNTIME_COUNT];
    struct generated *generated;        // NULL until it runs code without a file.
    struct wire_stack_hint *stack_hint; // NULL until it has had a large stack.
    uint64_t next_look_ns;              // For unknown callers, which may be mere garbage.

    bool is_placeholder; // What the process is between fork and exec; the next program may take its row.
    bool has_timers, has_gap, has_thread_rows;
    uint64_t timers_cpu_ns; // The process's clock when its start-up was over.
    uint64_t start_up_ns, thread_count;
    uint64_t sampled_ns;        // With the samples that pauses skipped.
    struct pause_reading began; // See pauses.h.
};

struct process {
    uint64_t id, parent_id;
    struct process_row row; // Written once the process is known to exist.
    struct program program;
    struct pending_exec exec;

    uint64_t pid_namespace; // Zero for the runner's, else the id of the first process seen in it.
    struct map_key pid_key; // Its parent's namespace, and its pid there; zero while unknown.
    int own_pid;            // In its own namespace.
    int outer_pid;          // In the runner's, where a call to a socket has shown it.
    uint64_t gone_ns;       // When it was found to be gone without anyone having seen its end.

    bool has_exited; // It said so itself, with these:
    uint64_t exit_ns, exit_cpu_ns, exit_children_ns;
    int exit_code;

    int64_t paused_cpu_ns;       // The part of its time that is left out.
    uint64_t reaped_children_ns; // Of children whose usage we saw it collect.
    uint64_t exited_children_ns; // Of the other children that have ended.
};

struct recorder {
    struct writer *writer;
    struct run_row run;
    uint32_t metric_ids[WIRE_METRIC_COUNT];
    uint64_t start_ns, now_ns; // `now_ns` is the time of the event at hand.
    uint64_t main_id;
    struct process_row main_row; // As it began.
    struct map processes, processes_by_pid;
    VECTOR(uint64_t) observing; // Ids of processes with an observation, oldest first.
    struct image_cache *images;
    struct stacks *stacks;
    struct notes notes;
    struct batch *batch;      // The one at hand, or NULL.
    struct woven_stack woven; // Of the sample at hand.

    struct recent_stacks *recent_stacks; // See stack_nodes.h.
    struct pause_reading last_switch;
    VECTOR(struct pause_reading) earlier_switches; // Only where waits are observed.
    struct map own_times, own_first_times;         // See unoptimised_time.h: by image and frame range.
    struct map tasks, scopes;                      // See tasks.h.
    uint64_t span_count;

    uint64_t run_queue_ns;
    bool knows_run_queue;
    VECTOR(uint64_t) ended_waiters; // For the next batch's.
    int64_t total_waits;            // As in a profile.

    // See accounts.h.
    uint64_t cpu_ns, first_samples_ns;
    int64_t drift_ns;
    uint32_t main_thread_id;

    uint64_t data_limit_bytes, next_commit_ns, next_sweep_ns;
    bool limit_reached, store_failed, is_asked_to_stop;
    bool is_traced, is_attached; // As in recorder_options.
    bool outlasted;              // The main process ran on after the run's end.
};

// The process's pid as the runner sees it, or zero.
static inline int model_outer_pid(const struct process *process) {
    return process->pid_key.first == 0 ? (int)process->pid_key.second : process->outer_pid;
}

static inline struct process *model_find(const struct recorder *recorder, uint64_t id) {
    return map_get_pointer(&recorder->processes, MAP_KEY(id, 0));
}

static inline int64_t model_run_time(const struct recorder *recorder, uint64_t time_ns) {
    return time_ns > recorder->start_ns ? (int64_t)(time_ns - recorder->start_ns) : 0;
}

// Never before the start, whatever the clocks of the two events said.
static inline int64_t model_end_time(const struct recorder *recorder, int64_t start_ns, uint64_t time_ns) {
    int64_t end_ns = model_run_time(recorder, time_ns);
    return end_ns > start_ns ? end_ns : start_ns;
}

static inline uint64_t model_excess(uint64_t amount, uint64_t over) {
    return amount > over ? amount - over : 0;
}

#endif
