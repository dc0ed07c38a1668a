// Keeps a program's address space up to date.
//
// The preload announces code at the next safe point, and always before it goes away. A sample can so be ahead
// of its code. The recorder then looks at /proc/PID/maps, but by that time the address may have been given to
// other code. So what it saw, and the samples, wait until the events have caught up with the moment of the
// look.
#ifndef TICKPROF_RECORDER_CODE_H
#define TICKPROF_RECORDER_CODE_H

#include "recorder/model.h"

// Takes the descriptor, which may be -1.
void code_on_add(struct recorder *recorder, struct process *process, const struct wire_code *code,
                 int descriptor);
void code_on_remove(struct process *process, const struct wire_code *code);

// Starts an observation.
void code_observe(struct recorder *recorder, struct process *process);

// Adds what it saw to the address space if `still_true`, and forgets it. Its samples are the caller's job.
void code_apply_observation(struct program *program, bool still_true);

#endif
