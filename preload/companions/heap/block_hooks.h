// The hooks in front of malloc, new and their kin. Each allocator has a set of its own, since a process may
// use several: code that is loaded with RTLD_DEEPBIND gets glibc's, whatever the program has.
#ifndef TICKPROF_COMPANIONS_HEAP_BLOCK_HOOKS_H
#define TICKPROF_COMPANIONS_HEAP_BLOCK_HOOKS_H

#include "host.h"

struct block_hooks_target {
    const struct host *host;
    const struct dl_phdr_info *module;
    bool is_libc;
    bool is_first; // No module before this one defines malloc.
};

void block_hooks_add_glibc(const struct block_hooks_target *target);
void block_hooks_add_jemalloc(const struct block_hooks_target *target);
void block_hooks_add_tcmalloc(const struct block_hooks_target *target);
void block_hooks_add_mimalloc(const struct block_hooks_target *target);

#endif
