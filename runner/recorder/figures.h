// Keeps the run's figures up to date with what the kernel counts for the tree.
#ifndef TICKPROF_RECORDER_FIGURES_H
#define TICKPROF_RECORDER_FIGURES_H

#include "model/model.h"
#include "os/usage/usage.h"
#include "sink/sink.h"

struct figures {
    struct usage *usage; // Without it these functions do nothing.
    uint64_t next_poll_ns;
};

// Polls and puts, if it is time to, so that a run that is cut short has figures too.
void figures_poll_if_due(struct figures *figures, const struct model *model, struct sink *sink);

// Before the accounts are settled, while the processes that run on are known...
void figures_poll_last(struct figures *figures, const struct model *model);

// ...and after that.
void figures_put(const struct figures *figures, const struct model *model, struct sink *sink);

#endif
