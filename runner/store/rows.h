// The rows of the tables (tables.c). An id of 0 and a number of ROW_UNKNOWN stand for NULL.
#ifndef TICKPROF_STORE_ROWS_H
#define TICKPROF_STORE_ROWS_H

#include "domain/analysis.h"
#include "domain/data.h"
#include "domain/frame.h"
#include "domain/kinds.h"
#include "domain/metric.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ROW_UNKNOWN INT64_C(-1)

struct run_row {
    uint32_t id;
    const char *tool_version, *command, *host;
    int64_t start_unix_ns, interval_ns, tick_ns, elapsed_ns, cpu_ns, rank;
    bool finished, cpu_is_lower_bound;
    analysis_set analyses;
    const char *architecture; // The CPU's, as uname spells it: "x86_64".
    const char *source;       // Of the samples: "preload", "ptrace". NULL where unknown.
};

// A run has one for each metric that it collected, with or without samples.
struct metric_row {
    uint32_t id, run_id;
    struct metric metric;
    int64_t total; // Not stored: the sum of the samples that reading has visited.
};

struct figure_row {
    uint32_t run_id;
    const char *name;
    double value;
    bool is_lower_bound;
};

struct process_row {
    uint32_t id, run_id, parent_id;
    int64_t pid, start_ns, end_ns, status, cpu_ns;
    enum process_state state;
};

struct program_row {
    uint32_t id, process_id;
    const char *name, *command, *not_sampled;
    int64_t start_ns;
    const char *title; // NULL for none.
};

struct thread_row {
    uint32_t id, program_id;
    const char *name;
    int64_t tid, start_ns, end_ns, cpu_ns;
    bool has_states; // Then these four hold. Not stored.
    int64_t running_ns, waiting_ns, ready_ns, unobserved_ns;
    int64_t in_step_ns; // Since then ticks have given it a right total, but wrong shares. Or zero.
    uint32_t stored_id; // Zero, unless a report has added this row for a former name of that one's.
};

struct former_name_row {
    uint32_t thread_id;
    const char *name;
    int64_t until_ns;
};

struct module_row {
    const char *path, *build_id, *problem, *debug_problem;
};

struct profile_file {
    const char *path, *hash; // See source_hash.h; NULL for none.
};

struct profile_function {
    uint32_t module_id, file_id, line;
    uint64_t address;
    const char *name, *aliases;
    enum function_kind kind;
};

struct profile_frame {
    uint32_t function_id, file_id, line;
    uint32_t location_id, depth;
};

struct profile_location {
    uint32_t module_id;
    uint64_t address;
    size_t first_frame, frame_count; // Not stored. In a profile's `frames`; never empty.
};

struct profile_stack {
    uint32_t parent_id, location_id;
};

struct profile_scope {
    uint32_t parent_id, task_id;
};

struct lock_row {
    uint32_t id, program_id, stack_id;
    uint64_t address;
    const char *name;
    bool is_initialiser;
};

struct data_object_row {
    uint32_t id, stack_id;
    enum data_kind kind;
    const char *name, *path;
    int64_t address, size, block_size;
};

struct access_row {
    uint32_t object_id, location_id;
    bool is_exact;
};

// What a sample of the metric METRIC_NAME_WAIT adds. Its value is the time off the CPU.
struct wait_row {
    enum wait_kind kind;
    uint32_t lock_id;
    int64_t count, elapsed_ns, longest_ns;
};

struct sample_row {
    uint32_t id, metric_id, thread_id, stack_id, scope_id;
    enum sample_kind kind;
    enum cpu_mode mode;
    int64_t time_ns, value;
    int64_t duration_ns;         // The value lies evenly over this period before `time_ns`; or zero.
    const struct wait_row *wait; // For a sample of METRIC_NAME_WAIT; else NULL.
    uint32_t access_id;
    int64_t count;  // Of a sum of kept blocks: how many, and the variance of `value`. A fall takes both back.
    double squares; // Zero where `value` is exact.
};

struct task_row {
    uint32_t id, run_id;
    enum task_kind kind;
    const char *domain, *name;
    int64_t count, elapsed_ns, min_ns, max_ns;
    double value;
};

struct span_row {
    uint32_t task_id, thread_id;
    int64_t start_ns, duration_ns, weight;
    double value;
};

struct crash_row {
    uint32_t thread_id, stack_id;
    int64_t time_ns, signal, address;
};

struct note_row {
    uint32_t run_id;
    const char *name, *message;
    int64_t count;
};

#endif
