// Reconciles the samples with the kernel's CPU clocks, so that a run's total is the tree's true CPU time.
//
// What the clocks show before a program's timers start is its start-up, and what they show after its exit is
// teardown. Between the two, the samples of one short program say little: most have none, and a few have one
// that weighs more than the whole program. Such differences are only added up, as the drift. A difference
// with a known cause, or too large for chance, becomes unsampled time of that program.
//
// Time in pauses is left out: that of skipped samples, of a start-up or teardown in a pause, and of other
// labels the pauses' share of the program's life. If a program has seen a pause, its small differences go to
// that side.
#ifndef TICKPROF_MODEL_ACCOUNTS_H
#define TICKPROF_MODEL_ACCOUNTS_H

#include "model/model.h"
#include "sources/event.h"

// Whether a thread can have run for that long by now. If not, it is noted as damage.
bool accounts_admit(struct model *model, uint64_t cpu_ns);

// A sample of CPU time, on a published thread. Returns its kind, and sets its value: the event's, less what
// is unsampled time already.
enum sample_kind accounts_add_sample(struct model *model, struct thread *thread,
                                     const struct sample_event *event, uint64_t time_ns, int64_t *value);

// One that a pause has skipped.
void accounts_add_skipped(struct model *model, struct thread *thread, uint64_t cpu_ns);

// The time of a thread that the kernel runs for the program.
void accounts_add_kernel_work(struct model *model, struct thread *thread, uint64_t cpu_ns);

// For a process that is older than the run, with its clocks at the start.
void accounts_leave_out_older(struct process *process, uint64_t cpu_ns, uint64_t children_cpu_ns);

// Adds CPU time on a label to the program's first thread.
void accounts_add_label(struct model *model, struct program *program, const char *label, uint64_t cpu_ns,
                        uint64_t time_ns);

// Gives the start-up its label, unless it has that already.
void accounts_label_start_up(struct model *model, struct program *program);

// Settles the program's time between its start-up and its end, at `cpu_ns` on the process's clock.
void accounts_settle_program(struct model *model, struct program *program, uint64_t cpu_ns);

// The same for one that runs on. A difference that may be chance stays open until its end.
void accounts_settle_so_far(struct model *model, struct program *program, uint64_t cpu_ns);

// What the process's clock would show if nothing were missing.
static inline uint64_t accounts_counted_ns(const struct program *program) {
    return program->account.timers_cpu_ns + program->account.sampled_ns + program->account.unsampled_ns;
}

// Makes `cpu_ns`, less pauses, the process's part of the run's total.
void accounts_book(struct model *model, struct process *process, uint64_t cpu_ns);

// Ends the period at `now_ns`. A positive drift becomes unsampled time. A negative one is taken off each
// thread's first sample, the only kind whose value is an estimate. What cannot be dealt with so is left to
// the next period, if there is one.
struct period accounts_close_period(struct model *model, bool is_last);

#endif
