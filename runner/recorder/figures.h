// Keeps the profile's figures up to date with what the kernel counts for the tree.
#ifndef TICKPROF_RECORDER_FIGURES_H
#define TICKPROF_RECORDER_FIGURES_H

#include "os/usage/usage.h"
#include "recorder/recorder.h"

struct figures {
    struct usage *usage;
    uint64_t next_look_ns;
};

// Looks and writes, if it is time to, so that a run that is cut short has figures too.
void figures_tend(struct figures *figures, struct recorder *recorder);

// Before recorder_finish, while the processes that run on are known...
void figures_take_last_look(struct figures *figures, const struct recorder *recorder);

// ...and after it.
void figures_write(const struct figures *figures, struct recorder *recorder);

#endif
