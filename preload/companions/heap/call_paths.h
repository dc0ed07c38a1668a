// Tells allocation sites apart without unwinding. A path is the return address of a hook, and the addresses
// of code on the stack above it, so two callers of one wrapper have different ones. Some of those words are
// stale, which can give one site several paths, but never two sites the same.
//
// Paths are numbered from 1, within WIRE_TAG_BITS. Nothing locks, and no path ever goes away.
#ifndef TICKPROF_COMPANIONS_HEAP_CALL_PATHS_H
#define TICKPROF_COMPANIONS_HEAP_CALL_PATHS_H

#include "companions/heap/ledger.h"
#include "wire/tags.h"

void call_paths_start(const struct host *host);

// For a block that the calling thread has been given. Zero where there is no room for another.
uint32_t call_paths_find(struct ledger_site site, size_t size);

void call_paths_describe(uint32_t number, struct wire_tag *tag);

// For when an address has come to mean other code: no path is found again.
void call_paths_forget(void);

#endif
