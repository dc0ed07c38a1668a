// The stacks that a run has met, as a tree of calls. Each is kept once and for the whole run.
#ifndef TICKPROF_CODE_CATALOG_STACKS_H
#define TICKPROF_CODE_CATALOG_STACKS_H

#include "base/map.h"
#include "base/vector.h"

// As in catalog.h. A stack of zero is the empty one.
typedef uint32_t stack_handle, location_handle;

struct stack_node {
    stack_handle caller;
    location_handle location;
    stack_handle first_callee;
};

// A zeroed one is empty.
struct stacks {
    VECTOR(struct stack_node) nodes;
    struct map others; // Roots, and callees other than the first, by caller and location.
};

void stacks_free(struct stacks *stacks);

// The stack that has `location` on top of `caller`.
stack_handle stacks_extend(struct stacks *stacks, stack_handle caller, location_handle location);

static inline const struct stack_node *stacks_node(const struct stacks *stacks, stack_handle stack) {
    return &stacks->nodes.items[stack - 1];
}

#endif
