// Tells the runner the names that the kernel has for threads. A thread that renames itself for each job could
// flood the pool, so after a few times its name is read at each sample instead, and sent if it has changed.
#ifndef TICKPROF_HANDLER_THREAD_NAME_H
#define TICKPROF_HANDLER_THREAD_NAME_H

#include "base/state.h"

// The program gives a thread this name.
void thread_name_on_rename(int tid, const char *name);

// On a new thread, and in the child of a fork.
void thread_name_on_start(void);

// Before each sample, and at the thread's end.
void thread_name_update(void);

#endif
