// Looks at a process that is running, and decides what it needs: a row, the sampler, or timers for threads.
#ifndef TICKPROF_SOURCES_PTRACE_EXAMINE_H
#define TICKPROF_SOURCES_PTRACE_EXAMINE_H

#include "sources/ptrace/placer.h"

void examine_suspect(struct placer *placer, const struct suspect *suspect);
void examine_postponed(struct placer *placer);

// For a process that was there before the run. Returns its id.
uint64_t examine_older(struct placer *placer, pid_t pid, uint64_t id, uint64_t parent_id);

#endif
