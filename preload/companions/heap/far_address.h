// Where the library's own memory should go. Left to itself, the kernel could choose a hole that the program
// has just made, and is about to map over.
#ifndef TICKPROF_COMPANIONS_HEAP_FAR_ADDRESS_H
#define TICKPROF_COMPANIONS_HEAP_FAR_ADDRESS_H

#include <stddef.h>

// A hint for mmap, far from the libraries, beside which the program's mappings lie. Async-signal-safe.
void *far_address_take(size_t size);

// For the start, under a sanitizer: it will want those addresses for its shadow. There is no hint from then
// on.
void far_address_forgo(void);

#endif
