// How many bytes the live blocks of each tag have, and what a tick says of them. Threads that share a tag
// would fight over its counter, so each keeps back changes of a few KB.
#ifndef TICKPROF_COMPANIONS_HEAP_TAG_SIZES_H
#define TICKPROF_COMPANIONS_HEAP_TAG_SIZES_H

#include "host.h"

void tag_sizes_change(uint32_t tag, int64_t bytes);

// What the calling thread has kept back.
void tag_sizes_flush(void);

// There was no room for a block's tag.
void tag_sizes_note_untagged(void);

host_tag_reader tag_sizes_read;

#endif
