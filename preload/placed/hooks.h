// Routes the system calls of a placed program to their hooks. The runner finds their sites: see
// runner/sources/ptrace/sites.h.
#ifndef TICKPROF_PLACED_HOOKS_H
#define TICKPROF_PLACED_HOOKS_H

// For the start: hooks the placement's sites.
void placed_hooks_start(void);

#endif
