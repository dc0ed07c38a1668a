// What CPU time a process turns out to have used. The usage that `wait` gives includes that of the children
// that the process has reaped, and not every one of those was seen.
#ifndef TICKPROF_MODEL_FINAL_CPU_H
#define TICKPROF_MODEL_FINAL_CPU_H

#include "model/model.h"

struct ending {
    enum process_state state;
    int status;
    uint64_t time_ns;
    uint64_t total_cpu_ns; // With its reaped children, as wait gives it; zero where unknown.
    uint64_t own_cpu_ns;   // Of a process that still runs; zero where unknown.
};

// Settles the process's last program and its teardown, and books its time. That includes the time of children
// that were never seen.
void final_cpu_settle(struct model *model, struct process *process, const struct ending *ending);

// A reading of what the process has collected from its children, at `now_ns`.
void final_cpu_take_children(struct model *model, struct process *process, uint64_t children_cpu_ns);

// Whether the usage of a child that sent nothing is surely that child's, and counted nowhere else.
bool final_cpu_is_of_one_child(const struct model *model, const struct process *reaper, uint64_t cpu_ns);

// What has been counted for a process and its children, short of a reading of its clock.
uint64_t final_cpu_counted_ns(const struct process *process);

// The clock of a live process as it was at `now_ns`; zero where it cannot be read.
uint64_t final_cpu_read_clock(const struct model *model, const struct process *process);

#endif
