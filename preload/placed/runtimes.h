// Looks for language runtimes among the modules. Ticks do that, so a start costs nothing: often at first and
// after a library has been mapped, and then seldom, which still finds one where mmap has no hook.
#ifndef TICKPROF_PLACED_RUNTIMES_H
#define TICKPROF_PLACED_RUNTIMES_H

#include "base/state.h"

// For the start, while no tick runs. It forgets all that an earlier run has found.
void placed_runtimes_start(void);

void placed_runtimes_before_sample(void);

// For the hooks. The second waits for the ticks that may be reading there.
void placed_runtimes_expect_module(void);
void placed_runtimes_before_unmap(struct range range);

#endif
