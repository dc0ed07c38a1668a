// The placed sampler's side of host.h. It keeps a runtime's module in place while its sampler runs.
#ifndef TICKPROF_PLACED_GUESTS_H
#define TICKPROF_PLACED_GUESTS_H

#include "placed/loaded.h"

// Shows a module to the probes of the runtimes that have not been found. For one thread at a time, in a tick.
// True where it holds no runtime, and need not be shown again.
bool guests_offer(const struct loaded_module *module, const struct loaded_module *executable,
                  const char *static_name);

bool guests_have_sampler(void);

// Drops the runtimes whose modules lie there, and waits for the ticks that are in their samplers.
void guests_drop(struct range range);

// For a wait for another thread's tick, with steps from zero. False, without a sleep, once it is in vain.
bool guests_wait_a_step(int step);

// In the child of a fork, which has none of the other threads.
void guests_after_fork(void);

#endif
