// Gives every block of the heap a tag, under --collect memory-access: see wire/tags.h.
#ifndef TICKPROF_COMPANIONS_HEAP_TAGS_H
#define TICKPROF_COMPANIONS_HEAP_TAGS_H

#include "common/bare/range.h"
#include "companions/heap/ledger.h"

// After ledger_start. Does nothing in any other analysis.
void tags_start(const struct host *host);

// For a mapping that is not kept, as in a pause. `part` goes from `range`, which is all that was left there.
void tags_on_mapped(struct range range, struct ledger_site site);
void tags_on_unmapped(struct range range, struct range part);

#endif
