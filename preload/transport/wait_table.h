// The mapping of the table of waits (wire/waits.h), which follows the pool's. Threads write there at any time
// and unannounced, so only a process with one thread can give up its addresses.
#ifndef TICKPROF_TRANSPORT_WAIT_TABLE_H
#define TICKPROF_TRANSPORT_WAIT_TABLE_H

#include "wire/waits.h"

// NULL while there is none to write to.
extern __attribute__((visibility("hidden"))) struct wire_wait_table *wait_table_in_use;

// These do nothing where waits are not observed. A table that is mapped already is replaced.
void wait_table_map(long pool_descriptor);
void wait_table_adopt(void *mapped);

// As in attach.h.
void wait_table_leave(void);
void wait_table_fold(void);
void wait_table_unfold(void);

#endif
