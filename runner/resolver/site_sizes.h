// How many bytes the blocks of each stack hold in one program.
#ifndef TICKPROF_RESOLVER_SITE_SIZES_H
#define TICKPROF_RESOLVER_SITE_SIZES_H

#include "code/catalog/stacks.h"

// A zeroed one is empty.
struct site_sizes {
    struct map bytes; // By stack, and 0 for now or 1 for the most.
};

void site_sizes_change(struct site_sizes *sizes, stack_handle stack, int64_t bytes);
uint64_t site_sizes_most(const struct site_sizes *sizes, stack_handle stack);
void site_sizes_free(struct site_sizes *sizes);

#endif
