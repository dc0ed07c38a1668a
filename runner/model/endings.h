// How processes end.
#ifndef TICKPROF_MODEL_ENDINGS_H
#define TICKPROF_MODEL_ENDINGS_H

#include "model/model.h"
#include "sources/event.h"

// A parent reports a child shortly after it has reaped it, and may be kept off the CPU in between.
#define ENDINGS_GRACE_NS UINT64_C(3000000000)

void endings_on_exit(struct model *model, struct process *process, const struct exit_event *exit);

// `reaper` is NULL for the runner.
void endings_on_reaped(struct model *model, struct process *reaper, const struct reaped_event *reaped);

// The process stays in the tree for a while, since its parent may yet report more.
void endings_on_gone(struct model *model, struct process *process, const struct gone_event *gone);

void endings_on_last_clocks(struct model *model, struct process *process,
                            const struct last_clocks_event *clocks);

// A program that cannot be sampled never reports. After a while it is known that its exec has not failed.
void endings_accept_overdue_exec(struct model *model, struct process *process);

// Now and then: ends the processes that are gone although nobody was seen to wait for them.
void endings_sweep(struct model *model);

// At the end of the run. Those that still run are settled as running.
void endings_close_all(struct model *model, bool main_runs_on);

// For a run whose events were no longer followed: tells the observer how the main process has ended.
void endings_tell_main(struct model *model, int wait_status);

#endif
