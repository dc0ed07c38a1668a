// SQLite maps the index of a shared log, the -shm file. If the command empties that file, the next access
// faults.
#ifndef TICKPROF_STORE_FILE_LOG_INDEX_H
#define TICKPROF_STORE_FILE_LOG_INDEX_H

#include <stdbool.h>

// Lets the process survive that. Call once, after the command has inherited the action and mask of SIGBUS,
// and before other threads write.
void log_index_catch_faults(void);

// Whether there was such a fault since the reset. Nothing that SQLite has written since can be trusted.
bool log_index_has_faulted(void);
void log_index_reset(void);

#endif
