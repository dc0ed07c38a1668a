// Which allocation site an address in a program's heap belongs to. It knows the blocks that were kept, and
// under --collect memory-access the tags of all (wire/tags.h).
#ifndef TICKPROF_RESOLVER_BLOCKS_H
#define TICKPROF_RESOLVER_BLOCKS_H

#include "resolver/resolver.h"

struct block_site {
    stack_handle stack;  // Of the allocation; zero for no known block. A tag's has only the innermost frames.
    uint64_t size;       // The most that blocks with this stack have held at once; zero where unknown.
    uint64_t block_size; // Zero where unknown.
    bool is_mapping;
};

// At the time of a CPU sample that the resolver is delivering. `pointer` is the value of the register that
// `address` was made from, or zero: a block that was not kept is found only through a pointer in the sample.
struct block_site blocks_find(struct resolver *resolver, struct program *program,
                              const struct sample_event *sample, uint64_t time_ns, uint64_t address,
                              uint64_t pointer);

// The rest is for the resolver.
struct program_code;

// Sees each sample and event in order of time, before any is held back.
void blocks_take_event(struct resolver *resolver, struct program_code *code, const struct event *event);

// A sample has its frames in the resolver's `merged`. True for that of a tag, which goes no further.
bool blocks_take_tag(struct resolver *resolver, struct program_code *code, const struct event *event);

void blocks_take_stack(struct program_code *code, const struct resolved_sample *sample);
void blocks_fork(struct program_code *parent, struct program_code *child, uint64_t time_ns);
void blocks_free(struct program_code *code);

#endif
