// What one program has said of its tags: see wire/tags.h.
#ifndef TICKPROF_RESOLVER_TAGGED_BLOCKS_H
#define TICKPROF_RESOLVER_TAGGED_BLOCKS_H

#include "code/catalog/reader.h"
#include "resolver/site_sizes.h"
#include "wire/tags.h"

struct tag_site {
    stack_handle stack;
    bool is_large;
    uint64_t sent_ns;
};

// A zeroed one is empty.
struct tagged_blocks {
    struct map indexes; // By tag, from 1.
    VECTOR(struct tag_site) sites;
    struct map last_bytes; // By tag.
    struct site_sizes sizes;
};

// How many of the innermost frames are the same for all blocks with that tag.
size_t tagged_blocks_count_sure_frames(const struct wire_tag *tag, const struct merged_stack *stack);

void tagged_blocks_add(struct tagged_blocks *blocks, uint32_t tag, struct tag_site site);

// NULL for none. It lasts until the next tag is added.
const struct tag_site *tagged_blocks_find(const struct tagged_blocks *blocks, uint32_t tag);

// `stack` is the tag's.
void tagged_blocks_take_reading(struct tagged_blocks *blocks, struct wire_tag_reading reading,
                                stack_handle stack);

void tagged_blocks_free(struct tagged_blocks *blocks);

#endif
