// What the clock shows before a program's timers start: fork, exec and the loader.
#ifndef TICKPROF_MODEL_START_UP_H
#define TICKPROF_MODEL_START_UP_H

#include "model/model.h"

// The timers start now, with `cpu_ns` on the process's clock. The program's shortfall so far tells when.
void start_up_end(struct model *model, struct program *program, uint64_t cpu_ns);

// Gives the start-up its label, unless it has that already.
void start_up_label(struct model *model, struct program *program);

#endif
