// Tasks, their instances, and the scopes that samples were in.
#ifndef TICKPROF_RECORDER_TASKS_H
#define TICKPROF_RECORDER_TASKS_H

#include "recorder/model.h"

void tasks_on_totals(struct recorder *recorder, const struct event_task_totals *totals);
void tasks_on_span(struct recorder *recorder, struct process *process, const struct wire_span *span);

// An instance of the whole run's, which ends with the event at hand.
void tasks_add_own(struct recorder *recorder, enum task_kind kind, const char *name, uint64_t start_ns);

// Zero where no task was open.
uint32_t tasks_scope_of(struct recorder *recorder, const struct wire_sample *sample);

// Writes the rows that have changed.
void tasks_write(struct recorder *recorder);

// Counts what the notes say of them.
void tasks_finish(struct recorder *recorder);

void tasks_free(struct recorder *recorder);

#endif
