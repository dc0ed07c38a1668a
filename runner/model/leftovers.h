// The differences between clocks and samples that may be chance. Of many short threads most have no sample,
// and a few have one that outweighs them. A surplus cancels the latest shortfalls, so together they stay
// unbiased. A shortfall that nothing cancels becomes unsampled time, on its own thread and at its own time.
#ifndef TICKPROF_MODEL_LEFTOVERS_H
#define TICKPROF_MODEL_LEFTOVERS_H

#include "model/model.h"

// Keeps the thread, which may have ended, for a bounded while.
void leftovers_add_shortfall(struct model *model, struct thread *thread, struct stretch stretch);

void leftovers_add_surplus(struct model *model, uint64_t cpu_ns);

// Labels the shortfalls. What remains is at most a surplus.
void leftovers_flush(struct model *model);

void leftovers_free(struct model *model);

#endif
