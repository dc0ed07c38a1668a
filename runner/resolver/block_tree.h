// Ranges of memory that do not overlap, by address. A copy costs nothing, since trees share the nodes that
// neither has changed. NULL is the empty tree.
#ifndef TICKPROF_RESOLVER_BLOCK_TREE_H
#define TICKPROF_RESOLVER_BLOCK_TREE_H

#include "code/catalog/stacks.h"

#include <stdbool.h>

// A kept block, or what is left of one.
struct block_range {
    uint64_t start, end;
    uint64_t id, allocated_ns;
    stack_handle stack; // Zero while unknown.
    float weight;
    bool is_mapping, has_runtime_frames;
};

struct block_tree;

struct block_tree *block_tree_copy(struct block_tree *tree);
void block_tree_free(struct block_tree *tree);

// The lowest range that overlaps this one, or NULL. It lasts until the tree changes, and may be a copy's too.
struct block_range *block_tree_find(struct block_tree *tree, uint64_t start, uint64_t end);

// The range must overlap none.
void block_tree_add(struct block_tree **tree, const struct block_range *range);

// The range that starts there, if there is one.
void block_tree_remove(struct block_tree **tree, uint64_t start);

#endif
