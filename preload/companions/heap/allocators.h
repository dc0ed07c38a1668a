// Finds the allocators among the modules that a program starts with, and hooks those that it knows.
#ifndef TICKPROF_COMPANIONS_HEAP_ALLOCATORS_H
#define TICKPROF_COMPANIONS_HEAP_ALLOCATORS_H

#include "companions/heap/allocator_kind.h"
#include "host.h"

struct allocator {
    enum allocator_kind kind;
    const char *path; // As the loader has it, so empty for the executable.
};

// The functions below are for after this. None but the last changes anything.
void allocators_start(const struct host *host);

// Who defines the `malloc` that the program calls.
struct allocator allocators_in_effect(void);

// Whether code belongs to a hooked jemalloc, tcmalloc or mimalloc, so that what it maps is counted as blocks.
// glibc's allocator maps memory without passing any hook.
bool allocators_own_code(const void *address);

// tcmalloc has its own mmap, munmap and mremap, which use syscall(). This hooks such a function for all but
// the allocator's own calls, and returns what the hook must call: NULL where tcmalloc or the name is absent.
// Only while starting.
void *allocators_hook_tcmalloc(const char *name, void *hook);

#endif
