// Learns which parts of a program's large stacks hold its frames, so that it need not copy the arrays between
// them.
#ifndef TICKPROF_RESOLVER_LARGE_STACKS_H
#define TICKPROF_RESOLVER_LARGE_STACKS_H

#include "resolver/state.h"

// For each sample, with both forms of its stack. Leaves a hint for the process where the stack is large.
void large_stacks_learn(struct resolver *resolver, struct program_code *code,
                        const struct sample_event *sample, const struct merged_stack *merged,
                        const struct unwound_stack *native);

#endif
