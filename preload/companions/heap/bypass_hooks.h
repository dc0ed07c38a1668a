// Notices the ways around the hooked allocators: another malloc, sbrk and brk, and a second libc.
#ifndef TICKPROF_COMPANIONS_HEAP_BYPASS_HOOKS_H
#define TICKPROF_COMPANIONS_HEAP_BYPASS_HOOKS_H

#include "host.h"

// After allocators_start.
void bypass_hooks_start(const struct host *host);

#endif
