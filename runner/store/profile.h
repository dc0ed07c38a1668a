// A profile in memory: all its tables but the samples, which are streamed.
//
// Everything here has been checked. Rows are numbered afresh from 1, so that an id is an index in its vector
// (see PROFILE_ROW). Every id is valid, or 0 where tables.c allows NULL; a parent's id is less than its
// child's. Text may hold any bytes. Metrics of one name have one unit and kind.
//
// Times are at most PROFILE_MAX_NS. So is, for each name of a metric, the sum of its samples' absolute
// values; for waits, that of their elapsed times and counts.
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

struct profile {
    bool is_recording;           // A tickprof is still writing it.
    VECTOR(struct run_row) runs; // Never empty.
    VECTOR(struct metric_row) metrics;
    VECTOR(struct process_row) processes;
    VECTOR(struct program_row) programs; // Those of one process are in the order of its execs.
    VECTOR(struct thread_row) threads;
    VECTOR(struct former_name_row) former_names;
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
    VECTOR(struct data_object_row) data_objects;
    VECTOR(struct access_row) accesses;
    VECTOR(struct note_row) notes;
    string_list strings; // Owns all text.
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
