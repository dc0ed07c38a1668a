// Gives every block of the heap a tag, under --collect memory-access: see wire/tags.h.
#ifndef TICKPROF_COMPANIONS_HEAP_TAGS_H
#define TICKPROF_COMPANIONS_HEAP_TAGS_H

#include "host.h"

// After ledger_start. Does nothing in any other analysis.
void tags_start(const struct host *host);

#endif
