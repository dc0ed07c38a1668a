// The details of the events about tasks (wire/tasks.h).
#ifndef TICKPROF_SOURCES_TASK_EVENTS_H
#define TICKPROF_SOURCES_TASK_EVENTS_H

#include "wire/tasks.h"

// EVENT_SPAN: one instance of a task, which stands for `weight` of them.
struct span_event {
    uint64_t key, start_ns, duration_ns, weight;
    double value;
};

// EVENT_TASK_TOTALS, from the runner: what a task has gained in one pool since the last such event.
struct task_totals_event {
    uint64_t key, count, elapsed_ns, min_ns, max_ns;
    double value;
    struct wire_task_name name;
};

#endif
