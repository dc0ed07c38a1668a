// Memory for tags. Under a limit on its size a process gives them a small share, and the blocks for which
// that is not enough have none.
#ifndef TICKPROF_COMPANIONS_HEAP_TAG_MEMORY_H
#define TICKPROF_COMPANIONS_HEAP_TAG_MEMORY_H

#include "host.h"

void tag_memory_start(const struct host *host);

// How many more bytes may be mapped.
size_t tag_memory_room(void);

// Zeroed. NULL on failure, and from then on.
void *tag_memory_map(size_t size);
void tag_memory_unmap(void *memory, size_t size);

#endif
