// Samples and crashes.
#ifndef TICKPROF_RECORDER_SAMPLES_H
#define TICKPROF_RECORDER_SAMPLES_H

#include "recorder/model.h"

// Stores it, or keeps a copy until its code is known (see code.h).
void samples_on_sample(struct recorder *recorder, struct process *process, const struct wire_sample *sample);
void samples_on_skipped(struct recorder *recorder, struct process *process,
                        const struct wire_skipped *skipped);

// Stores the samples that waited for observations made before `time_ns`.
void samples_catch_up(struct recorder *recorder, uint64_t time_ns);

// For a program that is ending: stores what waits, though an observation after its end shows something else.
void samples_flush(struct recorder *recorder, struct process *process);

#endif
