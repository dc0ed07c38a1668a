// What the kernel counts for a process. When a parent waits for a child, the child's counts become part of
// the parent's.
#ifndef TICKPROF_OS_USAGE_COUNTERS_H
#define TICKPROF_OS_USAGE_COUNTERS_H

#include "domain/figure_names.h"
#include "os/proc.h"

#include <sys/resource.h>

enum { COUNTER_COUNT = FIGURE_STORAGE_WRITTEN + 1 };

struct counters {
    struct measure of[COUNTER_COUNT]; // By figure.
};

// Adds each of `more`, times `sign`. A sum that lacks a part is a lower bound.
void counters_add(struct counters *sum, const struct counters *more, int sign);

// Leaves I/O unknown.
struct counters counters_of_rusage(const struct rusage *usage);

// Sets I/O from the text of a file /proc/PID/io.
void counters_parse_io(struct counters *counters, const char *text);

struct process_reading {
    struct counters counters;
    uint64_t start_ns; // On CLOCK_BOOTTIME.
    struct measure resident_bytes, peak_bytes;
};

// Appends its threads to the list. Context switches are a lower bound: /proc has only those of living
// threads. False where the process is gone or hidden.
bool counters_read_process(pid_t pid, struct process_reading *reading, pid_list *threads);

// Also true where it is gone.
bool counters_is_exiting(pid_t pid);

#endif
