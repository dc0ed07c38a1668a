// Looks at threads at random times between the ticks, through /proc, without stopping them. A look reads
// whether the thread runs, and parts of its stack, which hold return addresses and so tell where it is.
//
// Such a read can stall along with the process, so the looker has a thread of its own, for which no
// sample waits. The functions here are for one other thread.
#ifndef TICKPROF_METRICS_STEP_LOOKER_H
#define TICKPROF_METRICS_STEP_LOOKER_H

#include "metrics/step/series.h"

#include <sys/types.h>

enum { MAX_WATCHES = 16, MAX_STACK_PARTS = 3 };

struct stack_parts {
    size_t count;
    struct stack_part {
        uint64_t address, size;
    } items[MAX_STACK_PARTS]; // The outermost first.
};

struct watch_target {
    pid_t pid, tid; // As the runner sees them.
    bool may_sleep;
    bool is_crowded; // It often waits for a CPU.
    struct stack_parts stack;
};

struct looker;
struct watch;

// NULL where no thread can be started.
struct looker *looker_create(void);

// After every watch has been ended. Waits up to a second for the thread to end. Accepts NULL.
void looker_free(struct looker *looker);

// The CPU time that it has used.
uint64_t looker_cpu_ns(const struct looker *looker);

// For at most MAX_WATCHES threads at a time. The looks begin with looker_ask.
struct watch *looker_begin_watch(struct looker *looker, const struct watch_target *target);
void looker_end_watch(struct looker *looker, struct watch *watch);

// Has it look until there are so many rows in all, and at most SERIES_MAX_ROWS.
void looker_ask(struct looker *looker, struct watch *watch, size_t row_count);

// False while that is under way. Then the series is shorter than asked for if no more looks could be had. It
// lasts as long as the watch.
bool looker_get(struct looker *looker, const struct watch *watch, struct series *series);

#endif
