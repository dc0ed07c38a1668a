// Learns which parts of a program's large stacks hold its frames, so that it need not copy the arrays between
// them.
#ifndef TICKPROF_RECORDER_LARGE_STACKS_H
#define TICKPROF_RECORDER_LARGE_STACKS_H

#include "recorder/model.h"

// For each sample, with both forms of its stack.
void large_stacks_learn(struct recorder *recorder, struct process *process, const struct wire_sample *sample,
                        const struct woven_stack *woven, const struct unwound_stack *native);

void large_stacks_forget(struct program *program);

#endif
