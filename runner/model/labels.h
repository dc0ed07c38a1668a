// Tells the observer of CPU time that has no stack.
#ifndef TICKPROF_MODEL_LABELS_H
#define TICKPROF_MODEL_LABELS_H

#include "model/model.h"

// `label` is one of the LABEL_ constants. The paused share is left out. Unsampled time must have its cause.
void labels_put(struct model *model, struct thread *thread, const char *label, struct stretch stretch);

// It takes the time of which the thread is not known.
struct thread *labels_first_thread(struct model *model, struct program *program);

#endif
