// What other threads need to know of each sampled thread. Lock-free.
#ifndef TICKPROF_BASE_THREAD_TABLE_H
#define TICKPROF_BASE_THREAD_TABLE_H

#include "base/state.h"

// Sets `thread.entry`, from `thread.tid` and `thread.stack`. Where the table is full, the entry lies outside
// it.
void thread_table_enter(void);
void thread_table_leave(void);

void thread_table_after_fork_in_child(void);

// The entries that have ever been used. A free one has no tid, no stack and no timer.
struct thread_entry *thread_table_first(void);
struct thread_entry *thread_table_end(void);

#endif
