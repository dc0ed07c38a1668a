// What a call of mmap, munmap, mremap, mprotect or pkey_mprotect does to the areas.
#ifndef TICKPROF_COMPANIONS_HEAP_MEMORY_CALLS_H
#define TICKPROF_COMPANIONS_HEAP_MEMORY_CALLS_H

#include "companions/heap/areas.h"

struct memory_call {
    long number, arguments[6]; // As the kernel takes them.
    struct ledger_site site;

    // Of the time before the call.
    uint64_t last_serial;
    bool has_source;
    struct area source; // Of a mremap.
};

void memory_calls_start(const struct host *host);

// Around the call; the second only where it has succeeded. Both keep errno.
void memory_call_begin(struct memory_call *call);
void memory_call_end(const struct memory_call *call, uintptr_t result);

#endif
