// What a signal of the program's does to a system call, for when a tick has been delivered ahead of it.
#ifndef TICKPROF_SIGNALS_INTERRUPTION_H
#define TICKPROF_SIGNALS_INTERRUPTION_H

#include "arch/syscall_site.h"

// Finds the mask that a call like sigsuspend had in force. False for a call that brings none.
// `number` is -1 where it is not known.
bool interruption_find_mask(long number, const struct call *ended, uint64_t *mask);

// Whether this call would sleep now, until a handler without SA_RESTART ends it with EINTR. False for a call
// of which that cannot be known, such as ioctl. A descriptor is judged by poll. Opening a FIFO and waiting on
// a futex always count.
bool interruption_ends_call(long number, const long *arguments);

#endif
