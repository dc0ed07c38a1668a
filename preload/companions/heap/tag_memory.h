// Memory for tags. It is mapped piece by piece, since a program may lock all its memory, or limit it later.
// Under a limit tags get a small share, and the blocks for which that is not enough have none.
#ifndef TICKPROF_COMPANIONS_HEAP_TAG_MEMORY_H
#define TICKPROF_COMPANIONS_HEAP_TAG_MEMORY_H

#include "host.h"

#include <stdatomic.h>

void tag_memory_start(const struct host *host);

// Puts zeroed memory there, unless another thread is first. NULL on failure, and from then on.
void *tag_memory_create(void *_Atomic *link, size_t size);

// Without `may_create` it is safe in a signal handler.
static inline void *tag_memory_follow(void *_Atomic *link, size_t size, bool may_create) {
    void *piece = atomic_load_explicit(link, memory_order_acquire);
    return piece || !may_create ? piece : tag_memory_create(link, size);
}

enum { TAGS_PER_PIECE = 2048 };

// An entry for each tag.
struct tag_table {
    void *_Atomic pieces[(1 << WIRE_TAG_BITS) / TAGS_PER_PIECE];
};

// NULL where there is none.
static inline void *tag_table_entry(struct tag_table *table, uint32_t tag, size_t size, bool may_create) {
    char *piece = tag_memory_follow(&table->pieces[tag / TAGS_PER_PIECE], TAGS_PER_PIECE * size, may_create);
    return piece ? piece + tag % TAGS_PER_PIECE * size : NULL;
}

#endif
