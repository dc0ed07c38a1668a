// A record from a profiled process, in the runner's own memory. Nothing else may read one that event_is_valid
// has not passed.
#ifndef TICKPROF_SOURCES_RAW_EVENT_H
#define TICKPROF_SOURCES_RAW_EVENT_H

#include "sources/event.h"
#include "wire/tasks.h"
#include "wire/waits.h"

#include <stdbool.h>

// What the inbox makes of a wire_file. Followed by the path and a NUL.
struct event_file {
    struct wire_record record;
    int64_t outer_pid; // The sender's, as the runner sees it.
};

// What a slot of a pool has gained since the last one.
struct event_task_totals {
    struct wire_record record;
    uint64_t key, count, elapsed_ns, min_ns, max_ns;
    double value;
    struct wire_task_name name;
};

// The tracer's last word on a process. Its clocks count from the start of the run.
struct event_last_clocks {
    struct wire_record record;
    uint64_t cpu_ns, children_cpu_ns;
    bool has_ended;
};

struct event_run_queue {
    struct wire_record record;
    uint64_t delay_ns; // Since the kernel made the thread.
};

// `record` is aligned, and has `size` bytes. Checks the checksum, and that every size, range, string and
// enumeration in it is within bounds.
bool event_is_valid(const struct wire_record *record, size_t size);

struct event_window {
    uint64_t address, size;
    const uint8_t *bytes;
};

// Points into the record.
struct event_sample {
    const uint64_t *registers;
    struct event_window windows[WIRE_MAX_WINDOWS];
    size_t window_count;
    struct event_window runtime_frames; // Its address is the runtime's id. May be empty.
    const uint64_t *tasks;
    size_t task_count;
    const struct wire_fault *fault;   // Only of a crash.
    const struct wire_wait_sum *wait; // NULL in a sample of CPU time.
};

// False for a malformed sample, which a valid event never is.
bool event_read_sample(const struct wire_sample *sample, struct event_sample *parts);

struct event_jit_code {
    const struct wire_jit_line *lines;
    const char *name, *file;
};

// The same.
bool event_read_jit_code(const struct wire_jit_code *code, struct event_jit_code *parts);

// How many sums follow the head.
size_t event_count_sums(const struct wire_wait_state *state);

// The path as the runner must spell it: "/proc/self" is the sender's. Free it.
char *event_code_path(const struct wire_code *code);

#endif
