// The ledger's private memory. The child of a fork finds zeros there, even one that no hook has seen.
#ifndef TICKPROF_COMPANIONS_HEAP_OWN_MEMORY_H
#define TICKPROF_COMPANIONS_HEAP_OWN_MEMORY_H

#include "host.h"

// For all of the ledger's files.
extern __attribute__((visibility("hidden"))) const struct host *ledger_host;

// NULL where there is none. Nothing is ever unmapped that another thread may have seen.
void *own_memory_map(size_t size);
void own_memory_unmap(void *start, size_t size);

// For whole pages of static variables that start as zeros.
void own_memory_adopt(void *start, size_t size);

// For memory that will soon be used all over. One call is cheaper than two faults for each page.
void own_memory_populate(void *start, size_t size);

// In the child of a fork, for kernels that do not clear it themselves.
void own_memory_clear(void *start, size_t size);

#endif
