// A tick that is due together with another signal finds that signal's handler about to begin, or a call that
// the handler has injected, as Go's does.
#ifndef TICKPROF_ARCH_INTERRUPTED_H
#define TICKPROF_ARCH_INTERRUPTED_H

#include "arch/access.h"

// Gives the registers of the code at `pc` that lies below such beginnings. False if there is none.
bool interrupted_find(const struct access_state *state, uint64_t pc, uint64_t *registers);

#endif
