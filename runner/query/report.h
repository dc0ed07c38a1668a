// What every view and export starts from: one or more profiles, with their samples summed.
#ifndef TICKPROF_QUERY_REPORT_H
#define TICKPROF_QUERY_REPORT_H

#include "base/map.h"
#include "query/amount.h"
#include "query/function_names.h"
#include "query/heap_use.h"
#include "query/metric.h"

// What follows a function's name in a view.
#define MARK_INLINED " [inlined]"
#define MARK_INLINED_SHORT " [inl]" // For either, on a narrow terminal.
#define MARK_PARTLY_INLINED " [partly inlined]"

// The sum of one thread's samples on one stack, in one scope of tasks and one mode. That of a level stays
// when it has come back to zero, since the timeline still refers to it.
struct bucket {
    uint32_t thread_id, stack_id, scope_id;
    struct amount amount;
    uint32_t access_id;           // Only with `keeps_accesses`.
    int64_t clock_value;          // The part that was read from a clock, on a label.
    bool is_in_step, is_estimate; // Either kind of sample has buckets of its own.

    // See modes.h.
    bool is_cpu, has_estimated_mode;
    uint8_t mode;

    // Waits have buckets of their own, one for each kind and lock.
    bool is_spread; // Its part of the timeline is in pieces, of samples that have a duration.
    bool is_wait;
    uint8_t wait_kind;
    uint32_t lock_id;
    int64_t wait_count, longest_ns;
};

static inline void bucket_add(struct bucket *sum, const struct bucket *more) {
    amount_add(&sum->amount, more->amount);
    sum->clock_value += more->clock_value;
    sum->wait_count += more->wait_count;
    if (more->longest_ns > sum->longest_ns) sum->longest_ns = more->longest_ns;
}

// A thread spent `ns` of a period in this state.
struct thread_state {
    uint32_t thread_id;
    enum { STATE_RUNNING, STATE_CONTENDING, STATE_WAITING } kind;
    int64_t start_ns, end_ns, ns;
};

struct lock_total {
    int64_t contention_ns;
    int64_t held_ns; // Known only of a GIL: how long it was held while others waited.
};

// Of the whole profile, whatever is selected.
struct wait_totals {
    int64_t contention_ns;
    int64_t of_kinds[WAIT_KIND_COUNT];  // The others.
    VECTOR(struct lock_total) of_locks; // By lock id.
};

// One run's CPU time, whatever is selected. See modes.h.
enum modeless_kind {
    MODELESS_START_UP,
    MODELESS_TEARDOWN,
    MODELESS_KERNEL_THREAD,
    MODELESS_OTHER,
    MODELESS_COUNT
};
struct run_modes {
    bool has_ticks, has_modes;
    int64_t known_ns[MODE_COUNT];
    struct {
        int64_t ns;
        double kernel_share;
    } modeless[MODELESS_COUNT];
};

// One sample, or a piece of one that lasted long.
struct timed_sample {
    int64_t time_ns, value;
    uint32_t bucket;      // An index.
    uint32_t duration_us; // A sample of the heap stays whole, and lies evenly over this before its time.
};

// See language_frames.h.
enum frames_choice {
    FRAMES_UNSPECIFIED, // All, unless the view says otherwise.
    FRAMES_ALL,
    FRAMES_LANGUAGE,
    FRAMES_BOTH, // All in the buckets, and the report has `language_stacks`.
};

struct report_options {
    char *const *paths;
    size_t path_count;
    bool has_period; // Then only samples up to `to_ns` count, and for a sum only those from `from_ns`.
    int64_t from_ns, to_ns;
    bool folds_inlined; // Leaves each location with only the function that owns its code.
    enum frames_choice frames;
    bool keeps_timeline, keeps_states;
    bool keeps_heap;         // All of the heap's metrics, beside the chosen one. `peak` implies it.
    bool filters_sites;      // A filter's key of code then tests a stack's allocation site, not its leaf.
    bool keeps_accesses;     // Each has buckets of its own.
    bool joins_names;        // In the timeline, a thread is one whatever it was called: see former_names.h.
    const char *metric_name; // See metric_choose.
    bool uses_mode_key;      // For a group or a filter.
    bool sums_lock_calls;    // For waits: all the time in calls on locks, on the CPU too, and the holds.
};

struct report {
    struct report_options options;
    struct profile profile;
    struct function_names names;
    struct chosen_metric metric;
    VECTOR(struct bucket) buckets;
    VECTOR(struct timed_sample) timeline; // By thread, then by time.
    struct amount total;                  // Of the buckets.
    int64_t whole; // Its value before any selection. For a level, at the end of the period.
    VECTOR(struct thread_state)
    states; // Only with a metric of thread time. Running only where that is not CPU time alone.
    struct wait_totals waits;
    struct heap_use heap;               // Empty without `keeps_heap`.
    VECTOR(struct run_modes) run_modes; // By index of run, up to the last file that has CPU time.
    bool is_narrowed;                   // By a period or a filter.
    bool ends_early; // A run stopped collecting for want of room, so it does not know what was freed later.
    size_t runs_of_first_path;
    const char *repeated[2];    // See combiner.h.
    uint32_t *language_stacks;  // By stack id, the folded one; or NULL.
    uint32_t *last_program_ids; // By process id; 0 where a process has no program.
};

// See load.h for the way to one.
void report_free(struct report *report);

// Keeps the buckets, by index, that are wanted.
void report_narrow(struct report *report, const bool *is_wanted);

// Whether the metric is CPU time, waits or both.
bool report_is_of_thread_time(const struct report *report);

// The thread by which the timeline orders a bucket's samples.
uint32_t report_timeline_thread(const struct report *report, size_t bucket);

void report_sort_timeline(struct report *report);

// The thread of the timeline's sample at an index, and the index after that thread's last.
uint32_t report_thread_at(const struct report *report, size_t index);
size_t report_end_of_thread(const struct report *report, size_t index);

const struct program_row *report_program_of(const struct report *report, uint32_t thread_id);
const struct process_row *report_process_of(const struct report *report, uint32_t thread_id);
const struct run_row *report_run_of(const struct report *report, uint32_t thread_id);
bool report_has_ranks(const struct report *report);

// For a process that still runs, its run's end; ROW_UNKNOWN where nobody saw it end.
int64_t report_end_of(const struct report *report, const struct process_row *process);

// A program's title, if it has set one, and else its name.
const char *report_program_name(const struct program_row *program);

// The name and the command line of the program that a process ran last. Its title stands for both.
const char *report_process_name(const struct report *report, uint32_t process_id);
const char *report_command(const struct report *report, uint32_t process_id);

// The frames of a stack's innermost location, the owner of the code first.
const struct profile_frame *report_frames(const struct report *report, uint32_t stack_id, size_t *count);
const struct profile_frame *report_leaf(const struct report *report, uint32_t stack_id);

// These give "" where there is none. A module's name is its file's, without the folder.
const char *report_module_path(const struct report *report, uint32_t function_id);
const char *report_module_name(const struct report *report, uint32_t function_id);
const char *report_file_path(const struct report *report, uint32_t file_id);

// A function's name for where no module stands beside it: an unnamed one gets its module's. The caller frees
// it.
char *report_function_label(const struct report *report, uint32_t function_id);

#endif
