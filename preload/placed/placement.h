// What the placed sampler knows of its process, beyond `self`.
#ifndef TICKPROF_PLACED_PLACEMENT_H
#define TICKPROF_PLACED_PLACEMENT_H

#include "base/state.h"
#include "wire/placed.h"

// As the runner has left it at the last visit.
extern __attribute__((visibility("hidden"))) struct wire_placement placement;

// Set at the start.
extern __attribute__((visibility("hidden"))) struct placed_program {
    int tick_signal;
    bool is_go;              // Its stacks are small, and it needs its signal stacks as they are.
    bool lends_stack;        // Threads without a signal stack get ours.
    _Atomic bool is_relayed; // Its actions pass a hook, so threads with a signal stack get ours too.
    struct range main_stack;
} placed_program;

// Every signal, as the kernel shows that mask.
#define PLACED_ALL_SIGNALS (~(UINT64_C(1) << (SIGKILL - 1) | UINT64_C(1) << (SIGSTOP - 1)))

#endif
