// What threads are called. Time belongs to the name that its thread had then, so the observer hears of each
// name that had samples when it was replaced.
#ifndef TICKPROF_MODEL_THREAD_NAMES_H
#define TICKPROF_MODEL_THREAD_NAMES_H

#include "model/model.h"

// At `now_ns`, before the sample is resolved.
void thread_names_on_sample(struct model *model, struct program *program, int tid);

// The name holds from `time_ns` on, unless the thread has one from a later source of the enumeration.
void thread_names_set(struct model *model, struct program *program, int tid, const char *name,
                      enum name_source source, uint64_t time_ns);

#endif
