// The way into the placed sampler and out again (wire/placed.h), and the header that leads the runner there.
// A slot's code moves to a stack of ours, calls visit_run, and restores the slot's mask and registers. No
// vector register is saved, so the library is built not to use any.
#ifndef TICKPROF_PLACED_ARCH_VISIT_STUB_H
#define TICKPROF_PLACED_ARCH_VISIT_STUB_H

#include "wire/placed.h"

// With every signal blocked.
void visit_run(struct wire_visit *visit);

#endif
