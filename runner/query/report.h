// What every view and export starts from: one or more profiles, with their samples summed.
#ifndef TICKPROF_QUERY_REPORT_H
#define TICKPROF_QUERY_REPORT_H

#include "base/map.h"
#include "store/profile.h"

// What follows a function's name in a view.
#define MARK_INLINED " [inlined]"
#define MARK_INLINED_SHORT " [inl]" // For either, on a narrow terminal.
#define MARK_PARTLY_INLINED " [partly inlined]"

// Time in the report's metric, and the samples that it rests on.
struct amount {
    int64_t ns, samples;
};

static inline void amount_add(struct amount *sum, struct amount more) {
    sum->ns += more.ns;
    sum->samples += more.samples;
}

// All that one thread spent on one stack, in one scope of tasks.
struct tally {
    uint32_t thread_id, stack_id, scope_id;
    struct amount amount;
    int64_t clock_ns; // The part that was read from a clock, on a label.

    // Waits have tallies of their own, one for each kind and lock.
    bool is_wait;
    uint8_t wait_kind;
    uint32_t lock_id;
    int64_t wait_count, longest_ns;
};

static inline void tally_add(struct tally *sum, const struct tally *more) {
    amount_add(&sum->amount, more->amount);
    sum->wait_count += more->wait_count;
    if (more->longest_ns > sum->longest_ns) sum->longest_ns = more->longest_ns;
}

// A thread spent `ns` of a period in this state.
struct state {
    uint32_t thread_id;
    enum { STATE_RUNNING, STATE_CONTENDING, STATE_WAITING } kind;
    int64_t start_ns, end_ns, ns;
};

// Of the whole profile, whatever is selected.
struct wait_totals {
    int64_t contention_ns;
    int64_t of_kinds[WAIT_KIND_COUNT]; // The others.
    VECTOR(int64_t) of_locks;          // Contention, by lock id.
    struct map verdicts;               // Of runtime_locks.h, plus one, by stack id.
};

// The last is for the view of locks: all time in the calls, and the holds.
enum metric_choice { METRIC_CPU, METRIC_WAIT, METRIC_WALL, METRIC_LOCKS };

// One sample.
struct moment {
    int64_t time_ns, weight_ns;
    size_t tally; // An index.
};

struct report_options {
    char *const *paths;
    size_t path_count;
    bool has_period; // Then only samples from `from_ns` up to `to_ns` count.
    int64_t from_ns, to_ns;
    bool folds_inlined; // Leaves each location with only the function that owns its code.
    bool keeps_moments, keeps_states;
    enum metric_choice metric;
};

struct report {
    struct report_options options;
    struct profile profile;
    VECTOR(struct tally) tallies;
    VECTOR(struct moment) moments; // By thread, then by time.
    struct amount total;           // Of the tallies.
    int64_t whole_ns;              // The same before any selection.
    VECTOR(struct state) states;   // Running only where the moments are not of CPU time.
    struct wait_totals waits;
    bool is_narrowed; // By a period or a filter.
    size_t runs_of_first_path;
    const char *repeated[2];    // See combiner.h.
    uint32_t *last_program_ids; // By process id; 0 where a process has no program.
};

// Borrows the paths. A failure leaves nothing to free.
bool report_load(struct report *report, const struct report_options *options, struct error *error);
void report_free(struct report *report);

// Keeps the tallies, by index, that are wanted.
void report_narrow(struct report *report, const bool *is_wanted);

// The thread of the moment at an index, and the index after that thread's last.
uint32_t report_thread_at(const struct report *report, size_t index);
size_t report_end_of_thread(const struct report *report, size_t index);

const struct program_row *report_program_of(const struct report *report, uint32_t thread_id);
const struct process_row *report_process_of(const struct report *report, uint32_t thread_id);
const struct run_row *report_run_of(const struct report *report, uint32_t thread_id);
bool report_has_ranks(const struct report *report);

// For a process that still runs, its run's end; ROW_UNKNOWN where nobody saw it end.
int64_t report_end_of(const struct report *report, const struct process_row *process);

// The name and the command line of the program that a process ran last.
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
