// A treap whose nodes are copied on write.
#include "resolver/block_tree.h"

#include "base/memory.h"
#include "base/vector.h"
#include "wire/records.h"

struct block_tree {
    struct block_tree *lower, *higher;
    uint32_t references, priority;
    struct block_range range;
};

struct block_tree *block_tree_copy(struct block_tree *tree) {
    if (tree) tree->references++;
    return tree;
}

void block_tree_free(struct block_tree *tree) {
    VECTOR(struct block_tree *) pending = {0};
    VECTOR_PUSH(&pending, tree);
    while (pending.count) {
        struct block_tree *node = pending.items[--pending.count];
        if (!node || --node->references) continue;
        VECTOR_PUSH(&pending, node->lower);
        VECTOR_PUSH(&pending, node->higher);
        free(node);
    }
    VECTOR_FREE(&pending);
}

struct block_range *block_tree_find(struct block_tree *tree, uint64_t start, uint64_t end) {
    struct block_range *first = NULL;
    while (tree) {
        if (tree->range.end > start) first = &tree->range;
        tree = tree->range.end > start ? tree->lower : tree->higher;
    }
    return first && first->start < end ? first : NULL;
}

// Trades one reference for a node that nothing else refers to.
static struct block_tree *unshare_node(struct block_tree *node) {
    if (node->references == 1) return node;
    node->references--;
    struct block_tree *copy = memory_copy(node, sizeof *node);
    copy->references = 1;
    block_tree_copy(copy->lower);
    block_tree_copy(copy->higher);
    return copy;
}

static struct block_tree **descend(struct block_tree **link, uint64_t start) {
    struct block_tree *node = *link = unshare_node(*link);
    return start < node->range.start ? &node->lower : &node->higher;
}

void block_tree_add(struct block_tree **tree, const struct block_range *range) {
    struct block_tree *added = memory_zeroed(1, sizeof *added);
    added->references = 1;
    // The node's address is a seed that the program cannot know, so it cannot make the tree deep.
    added->priority = (uint32_t)(wire_hash((uintptr_t)added, &range->id, sizeof range->id) >> 32);
    added->range = *range;
    while (*tree && (*tree)->priority > added->priority) tree = descend(tree, range->start);

    struct block_tree **lower = &added->lower, **higher = &added->higher;
    for (struct block_tree *rest = *tree; rest;) {
        struct block_tree *node = unshare_node(rest);
        if (node->range.start < range->start) {
            *lower = node;
            lower = &node->higher;
            rest = node->higher;
        } else {
            *higher = node;
            higher = &node->lower;
            rest = node->lower;
        }
    }
    *lower = *higher = NULL;
    *tree = added;
}

void block_tree_remove(struct block_tree **tree, uint64_t start) {
    while (*tree && (*tree)->range.start != start) tree = descend(tree, start);
    if (!*tree) return;
    struct block_tree *removed = unshare_node(*tree), *lower = removed->lower, *higher = removed->higher;
    free(removed);
    while (lower && higher) {
        if (lower->priority > higher->priority) {
            *tree = unshare_node(lower);
            tree = &(*tree)->higher;
            lower = *tree;
        } else {
            *tree = unshare_node(higher);
            tree = &(*tree)->lower;
            higher = *tree;
        }
    }
    *tree = lower ? lower : higher;
}
