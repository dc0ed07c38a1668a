// What a signal of the program's does to a system call, for when a tick has been delivered ahead of it.
#ifndef TICKPROF_SIGNALS_INTERRUPTION_H
#define TICKPROF_SIGNALS_INTERRUPTION_H

#include "arch/syscall_site.h"

// Finds the mask that a call like sigsuspend had in force. False for a call that brings none.
bool interruption_find_mask(const struct call *ended, uint64_t *mask);

// Whether this call is one that a handler without SA_RESTART ends with EINTR, rather than one that never
// sleeps or that the kernel always makes again. False when in doubt.
bool interruption_ends_call(long number, const long *arguments);

#endif
