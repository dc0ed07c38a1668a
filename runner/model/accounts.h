// Reconciles the samples with the kernel's CPU clocks, so that a run's total is the tree's true CPU time.
//
// What the clocks show before a program's timers start is its start-up, and what they show after its exit is
// teardown. Between the two, each reading of the process's clock adds to the program's shortfall, which so
// tells when samples were missing. A thread whose own clock is known takes its part of that
// (thread_accounts.h), and the rest stays with the first thread. A shortfall with a certain cause, or too
// large for chance, becomes unsampled time. Any other is set against the surpluses of the run (leftovers.h).
//
// A source of all processes has no clocks, so there the samples are the whole account.
//
// Time in pauses is left out: that of skipped samples, and of each label the pauses' share. If a thread or a
// program has seen a pause, its small differences go to that side.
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

// What clock_readings_settle_thread has left as the thread's unsampled time has been replaced by estimates.
void accounts_on_estimates(struct model *model, struct thread *thread);

// `cpu_ns` is the thread's clock, or zero.
void accounts_on_thread_end(struct model *model, struct thread *thread, uint64_t cpu_ns);

// For a process that is older than the run, with its clocks at the start.
void accounts_leave_out_older(struct process *process, uint64_t cpu_ns, uint64_t children_cpu_ns);

// The process's clock at `now_ns`. The second is for one with a pending exec.
void accounts_take_reading(struct model *model, struct program *program, uint64_t cpu_ns);
void accounts_take_reading_in_exec(struct model *model, struct process *process, uint64_t cpu_ns);

// Labels what need not be held back any longer.
void accounts_label_due(struct model *model, struct program *program);

// Settles the program's time between its start-up and its end, at `cpu_ns` on the process's clock. With
// `carried`, a shortfall that may be chance goes there, for the program that takes this one over.
void accounts_settle_program(struct model *model, struct program *program, uint64_t cpu_ns, uint64_t end_ns,
                             struct shortfall *carried);

// The same for one that runs on. A difference that may be chance stays open until its end.
void accounts_settle_so_far(struct model *model, struct program *program, uint64_t cpu_ns);

// What the process's clock would show if nothing were missing.
static inline uint64_t accounts_counted_ns(const struct program *program) {
    const struct program_account *account = &program->account;
    return account->timers_cpu_ns + account->sampled_ns + account->unsampled_ns + (uint64_t)account->left_ns;
}

// What it shows at `cpu_ns` beyond that, and beyond the threads' shortfalls.
int64_t accounts_rest_ns(const struct program *program, uint64_t cpu_ns);

// Makes `cpu_ns`, less pauses, the process's part of the run's total.
void accounts_book(struct model *model, struct process *process, uint64_t cpu_ns);

// Ends the period at `now_ns`. The shortfalls that are left over become unsampled time. A surplus is taken
// off each thread's first sample, the only kind whose value is an estimate. What cannot be dealt with so is
// left to the next period, if there is one.
struct period accounts_close_period(struct model *model, bool is_last);

#endif
