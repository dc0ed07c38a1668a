// How processes end, and what CPU time each turns out to have used.
#ifndef TICKPROF_RECORDER_ENDINGS_H
#define TICKPROF_RECORDER_ENDINGS_H

#include "recorder/model.h"

void endings_on_exit(struct recorder *recorder, struct process *process, const struct wire_exit *ending);

// `reaper` is NULL for the runner.
void endings_on_reaped(struct recorder *recorder, struct process *reaper, const struct wire_reaped *reaped);

void endings_on_last_clocks(struct recorder *recorder, struct process *process,
                            const struct event_last_clocks *clocks);

// Ends the processes that are gone although nobody was seen to wait for them.
void endings_sweep(struct recorder *recorder);

// At the end of the run: those that still run are recorded as running.
void endings_close_all(struct recorder *recorder);

// After a failed commit, when no event is followed any more: writes how the main process ended.
void endings_write_main(struct recorder *recorder, int wait_status);

#endif
