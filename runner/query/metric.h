// The metric that a report sums: one that the profile describes, the sum of several of those, or CPU time in
// some modes.
#ifndef TICKPROF_QUERY_METRIC_H
#define TICKPROF_QUERY_METRIC_H

#include "store/profile.h"

enum { METRIC_MAX_PARTS = 2 };

#define METRIC_NAME_USER "user"
#define METRIC_NAME_KERNEL "kernel"
#define METRIC_NAME_SYSCALL "syscall"
#define METRIC_NAME_FAULT "fault"

// Sets of cpu_mode.
#define MODE_BIT(mode) (1U << (mode))
#define MODES_OF_KERNEL (MODE_BIT(MODE_SYSTEM_CALL) | MODE_BIT(MODE_FAULT) | MODE_BIT(MODE_KERNEL))

// A profile's title for a metric may hold any bytes. Here it is escaped, and short.
struct chosen_metric {
    char *field; // Its name as the start of CSV and JSON fields: "page_faults".
    char *title; // "CPU", "Wait", "Page faults".
    char *word;  // The title within a sentence: "CPU", "wait", "page faults".
    enum metric_unit unit;
    enum metric_kind kind;
    const char *parts[METRIC_MAX_PARTS]; // The names of the profile's metrics that it sums, and then NULL.
    unsigned modes;                      // Those to which it is limited, or zero.
    bool is_of_heap;                     // One of those of --collect memory. Its amounts have a variance.
    bool is_peak;                        // Its part is summed only up to the peak: see heap_levels.h.
};

// Fills a zeroed metric with the one of that name, in any case and with '-' or '_'. Without a name, takes CPU
// time or, if the first run has none, its first metric. A name that matches nothing leaves it to metric_check
// to say so.
void metric_choose(struct chosen_metric *metric, const struct profile *profile, const char *name);
void metric_free(struct chosen_metric *metric);

// Fails unless a run has all parts. `path` is the file that it came from. `has_modes` only adds to the
// metrics that the error offers.
bool metric_check(const struct chosen_metric *metric, const struct profile *profile, uint32_t run_id,
                  bool has_modes, const char *path, struct error *error);

// Whether the name is that of CPU time in some modes.
bool metric_name_is_of_modes(const char *name);

// Whether it is one of those of --collect memory, in any spelling.
bool metric_name_is_of_heap(const char *name);

// Whether a profile's metric of that name is among the parts; whether all of it is; and whether it is the
// only one too.
bool metric_sums(const struct chosen_metric *metric, const char *name);
bool metric_includes(const struct chosen_metric *metric, const char *name);
bool metric_is(const struct chosen_metric *metric, const char *name);

// Whether a sample's value is a length of time that it fills on a timeline.
static inline bool metric_is_duration(const struct chosen_metric *metric) {
    return metric->unit == METRIC_NANOSECONDS && metric->kind == METRIC_SUM;
}

// Resident memory is shown at its own peak, since it is zero at the end. It is read, not sampled.
static inline bool metric_is_resident(const struct chosen_metric *metric) {
    return metric->is_peak && !metric->is_of_heap;
}

bool metric_is_in_all_runs(const struct profile *profile, const char *name);

#endif
