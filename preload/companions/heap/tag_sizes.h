// How many bytes the live blocks of each tag have. Threads that share a tag
// would fight over its counter, so each keeps back changes of a few KB.
#ifndef TICKPROF_COMPANIONS_HEAP_TAG_SIZES_H
#define TICKPROF_COMPANIONS_HEAP_TAG_SIZES_H

#include "host.h"

void tag_sizes_change(uint32_t tag, int64_t bytes);

// What the calling thread has kept back.
void tag_sizes_flush(void);

// Safe in a signal handler.
struct wire_tag_reading tag_sizes_read(uint32_t tag);

#endif
