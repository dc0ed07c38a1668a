// The hooks of mmap and its kin, also through syscall(). They wrap those of libtickprof.so.
#ifndef TICKPROF_COMPANIONS_HEAP_MAPPING_HOOKS_H
#define TICKPROF_COMPANIONS_HEAP_MAPPING_HOOKS_H

#include "host.h"

// After allocators_start.
void mapping_hooks_start(const struct host *host);

#endif
