// How --collect memory-access names the blocks that are not kept. Each block has a tag, a small number that
// stands for the calls that led to its allocation. A tag's stack is sent once, and a tick sends the tags of
// the blocks that its registers, and the nearest words of its stack, point into.
#ifndef TICKPROF_WIRE_TAGS_H
#define TICKPROF_WIRE_TAGS_H

#include <stdint.h>

enum {
    WIRE_TAG_BITS = 18,
    WIRE_MAX_PATH_WORDS = 20,
    WIRE_MAX_POINTERS = 32,
    WIRE_RECENT_TAGS = 31,
    WIRE_LARGE_BLOCK = 256 * 1024, // Blocks from this size on share no tag with smaller ones.
};

// The detail of a sample of the metric `tag`, which has the stack of one block with that tag. A forked child
// has its parent's tags.
struct wire_tag {
    uint32_t tag; // Not zero.
    uint32_t is_large;

    // The addresses of code that every such block's stack had near its top, the innermost first; then zeros.
    // Not all are return addresses. A frame whose return address is not among them may differ between blocks.
    uint64_t words[WIRE_MAX_PATH_WORDS];
};

struct wire_tag_reading {
    uint64_t tag : WIRE_TAG_BITS; // Zero for none.
    uint64_t live_bytes : 64 - WIRE_TAG_BITS;
};

// The block that a pointer points into. Both are zero unless it is small, and the pointer near its start.
struct wire_extent {
    uint16_t offset, size;
};

struct wire_tagged_pointer {
    uint64_t value;
    struct wire_tag_reading reading;
    struct wire_extent extent;
};

// A WIRE_SECTION_TAGS.
struct wire_tag_readings {
    struct wire_tagged_pointer pointers[WIRE_MAX_POINTERS]; // Up to the first without a tag.
    struct wire_tag_reading recent[WIRE_RECENT_TAGS]; // Of earlier ticks, whose blocks may be freed by now.
    uint64_t has_untagged;                            // The program has had no room for some blocks' tags.
};

_Static_assert(sizeof(struct wire_tag_reading) == 8, "wire layout");

#endif
