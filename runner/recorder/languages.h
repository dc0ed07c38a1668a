// Connects a program with the readers of the language runtimes that it runs.
#ifndef TICKPROF_RECORDER_LANGUAGES_H
#define TICKPROF_RECORDER_LANGUAGES_H

#include "code/reader.h"
#include "recorder/model.h"

void languages_on_event(struct recorder *recorder, struct process *process, const struct wire_runtime *event);

// The stack with the runtimes' frames in it. Lasts until the next call, and no longer than `native`.
const struct woven_stack *languages_weave(struct recorder *recorder, struct program *program,
                                          const struct wire_sample *sample,
                                          const struct unwound_stack *native);

void languages_finish(struct program *program);

#endif
