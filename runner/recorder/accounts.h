// Reconciles the samples with the kernel's CPU clocks, so that a profile's total is the tree's true CPU time.
//
// What the clocks show before a program's timers start is its start-up, and what they show after its exit is
// teardown. Between the two, the samples of one short program say little: most have none, and a few have one
// that weighs more than the whole program. Such differences are only added up, as `drift_ns`. A difference
// with a known cause, or too large for chance, becomes unsampled time of that program.
//
// Time in pauses is left out: that of skipped samples, of a start-up or teardown in a pause, and of other
// labels the pauses' share of the program's life. If a program has seen a pause, its small differences go to
// that side.
#ifndef TICKPROF_RECORDER_ACCOUNTS_H
#define TICKPROF_RECORDER_ACCOUNTS_H

#include "recorder/model.h"

// Adds CPU time on a label to the first thread of the process's program.
void accounts_add_label(struct recorder *recorder, struct process *process, const char *label,
                        uint64_t cpu_ns, uint64_t time_ns);

// Settles the program's time between its start-up and `cpu_ns` on the process's clock.
void accounts_settle_program(struct recorder *recorder, struct process *process, uint64_t cpu_ns);

// The most that the process's clock is known to have shown.
uint64_t accounts_known_cpu_ns(const struct process *process);

// Once every process has ended: a positive drift becomes unsampled time. A negative one is taken off each
// thread's first sample, the only kind whose weight is an estimate.
void accounts_settle_run(struct recorder *recorder);

// What accounts_settle_run multiplies the weight of each thread's first sample by.
double accounts_first_sample_scale(const struct recorder *recorder);

#endif
