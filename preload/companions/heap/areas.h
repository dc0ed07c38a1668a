// Which of the program's anonymous mappings are allocations, and when their parts are freed.
//
// Memory is allocated once it can be written. What cannot is only reserved, and so is a vast mapping with
// MAP_NORESERVE. Each function is told of a call that has succeeded, is async-signal-safe and keeps errno.
#ifndef TICKPROF_COMPANIONS_HEAP_AREAS_H
#define TICKPROF_COMPANIONS_HEAP_AREAS_H

#include "companions/heap/area_tree.h"
#include "companions/heap/ledger.h"

void areas_start(const struct host *host);

// Take this before a call that unmaps. By the time that it returns, another thread may have got the same
// addresses, and that thread's area must stay.
uint64_t areas_last_serial(void);

// Of all that was there up to that serial.
void areas_unmap(struct range range, uint64_t last_serial);

// A file, or an allocator's own memory: it only takes the place of what was there.
void areas_map_foreign(struct range range);

void areas_map(struct range range, int protection, int flags, struct ledger_site site);
void areas_protect(struct range range, int protection, struct ledger_site site);

// For mremap, which counts as realloc does. The first copies the area at an address, before the call; and
// the second allocates one like it.
bool areas_find(uintptr_t address, struct area *area);
void areas_map_like(struct range range, const struct area *model, struct ledger_site site);

#endif
