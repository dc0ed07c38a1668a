// The calls by which an allocator frees many blocks without being told of each. Each function here comes
// before such a call, finds the blocks, and tells the ledger.
#ifndef TICKPROF_COMPANIONS_HEAP_BULK_FREES_H
#define TICKPROF_COMPANIONS_HEAP_BULK_FREES_H

#include "host.h"

void bulk_frees_start_mimalloc(const struct host *host, const struct dl_phdr_info *module);
void bulk_frees_before_heap_destroy(const void *heap);

// The program has asked mimalloc for a block that is aligned at an offset, and so may start at any byte.
void bulk_frees_note_offset(void);

// Only "arena.N.reset" and "arena.N.destroy" free anything, whether by name or by path.
void bulk_frees_start_jemalloc(const struct host *host, const struct dl_phdr_info *module);
void bulk_frees_before_mallctl(const char *name);
void bulk_frees_before_mallctlbymib(const size_t *path, size_t length);

#endif
