// A profile in memory: all its tables but the samples, which are streamed.
//
// Everything here has been checked. Rows are numbered afresh from 1, so that an id is a place in its vector
// (see PROFILE_ROW). Every id is valid, or 0 where schema.sql allows NULL; a parent's id is less than its
// child's. Times, and the sums of the samples and of the waits, are at most PROFILE_MAX_NS. Text may hold any
// bytes.
#ifndef TICKPROF_STORE_PROFILE_H
#define TICKPROF_STORE_PROFILE_H

#include "base/error.h"
#include "base/vector.h"
#include "store/rows.h"

#define PROFILE_MAX_NS (INT64_C(1) << 61)

#define PROFILE_ROW(profile, table, id) (&(profile)->table.items[(size_t)(id)-1])

// Loops with `row` pointing at each row of a table, read-only.
#define PROFILE_EACH(row, profile, table)                                                                    \
    for (const __typeof__(*(profile)->table.items) *(row) = (profile)->table.items;                          \
         (row) && (row) < (profile)->table.items + (profile)->table.count; (row)++)

struct profile_file {
    const char *path, *hash; // See source_hash.h; NULL for none.
};

struct profile_function {
    uint32_t module_id, file_id, line;
    uint64_t address;
    const char *name;
    enum function_kind kind;
};

struct profile_frame {
    uint32_t function_id, file_id, line;
};

struct profile_location {
    uint32_t module_id;
    uint64_t address;
    size_t first_frame, frame_count; // In `frames`: the owner of the code, then what is inlined. Never empty.
};

struct profile_stack {
    uint32_t parent_id, location_id;
};

struct profile_scope {
    uint32_t parent_id, task_id;
};

struct profile {
    bool is_recording;           // A tickprof is still writing it.
    VECTOR(struct run_row) runs; // Never empty.
    VECTOR(struct metric_row) metrics;
    VECTOR(struct process_row) processes;
    VECTOR(struct program_row) programs; // Those of one process are in the order of its execs.
    VECTOR(struct thread_row) threads;
    VECTOR(struct module_row) modules;
    VECTOR(struct profile_file) files;
    VECTOR(struct profile_function) functions;
    VECTOR(struct profile_location) locations;
    VECTOR(struct profile_frame) frames;
    VECTOR(struct profile_stack) stacks;
    VECTOR(struct task_row) tasks;
    VECTOR(struct span_row) spans;
    VECTOR(struct profile_scope) scopes;
    VECTOR(struct lock_row) locks;
    VECTOR(struct figure_row) figures;
    VECTOR(struct crash_row) crashes;
    VECTOR(struct note_row) notes;
    string_list strings;     // Owns all text.
    int64_t total_weight_ns; // Of the samples.
    int64_t total_waits;     // Of all their numbers together: only a bound.
};

struct profile_visitor {
    void (*on_sample)(void *context, const struct sample_row *sample);
    void *context;
};

// The sum of a metric's samples in all runs, once they have been visited. Zero where no run has the metric.
int64_t profile_total(const struct profile *profile, const char *metric_name);

// NULL where that run has no such figure.
const struct figure_row *profile_figure(const struct profile *profile, uint32_t run_id, const char *name);

void profile_free(struct profile *profile);

#endif
