// A process's memory as it is now, some time after the sample at hand.
#ifndef TICKPROF_METRICS_DATA_LIVE_MEMORY_H
#define TICKPROF_METRICS_DATA_LIVE_MEMORY_H

#include "base/map.h"

#include <stdbool.h>

// A pointer that has not changed since it was last read. `seen` keeps a few of one program's, and so answers
// for its last samples too.
bool live_memory_read_steady(struct map *seen, int pid, uint64_t address, uint64_t *pointer);

// That of a thread of glibc's; or zero.
uint64_t live_memory_find_thread_pointer(int pid, int tid);

#endif
