// The samples as a tree of groups, in which an inlined call is a node too. With keys of context, those groups
// are the first level. Calls within one file or module make no new level.
#ifndef TICKPROF_QUERY_CALL_TREE_H
#define TICKPROF_QUERY_CALL_TREE_H

#include "query/groups.h"

// Nodes refer to each other by index, and a parent's is less than its child's. Node 0 is the root: it stands
// for no group and is nobody's child, so 0 also means "none". Children are in order of falling size;
// nodes without size are nobody's children.
struct call_node {
    uint32_t group, context, parent, first_child, next_sibling, depth;
    struct amount self, total;
    int64_t inlined_value; // The part of the total in which it was inlined into its parent.
};

struct call_tree {
    VECTOR(struct call_node) nodes;
    uint32_t *leaves; // By index of bucket.
    int64_t *sizes;   // By node, for a level alone: see call_tree_size.
};

struct call_tree call_tree_build(const struct groups *groups);

// The same without the stacks on which a level is below zero, for formats that have no negative values. Their
// sum goes to `left_out`.
struct call_tree call_tree_build_positive(const struct groups *groups, int64_t *left_out);

// A node's total, in which a stack with a negative level counts as if it were positive. So no node is larger
// than its parent, and a size of zero means that there is nothing below it.
static inline int64_t call_tree_size(const struct call_tree *tree, uint32_t node) {
    return tree->sizes ? tree->sizes[node] : tree->nodes.items[node].total.value;
}

// The tree from running code to its callers, without `leaves`. The tree of a sum ends at nodes with
// less than `min_value`.
struct call_tree call_tree_invert(const struct call_tree *tree, int64_t min_value);

void call_tree_free(struct call_tree *tree);

// By node, whether none of its ancestors has the same one of `ids`, which are by node and below `id_count`.
// Summing the totals of these alone counts recursion once. The caller frees it.
bool *call_tree_find_outermost(const struct call_tree *tree, const uint32_t *ids, size_t id_count);

// MARK_INLINED, MARK_PARTLY_INLINED or "".
const char *call_tree_mark(int64_t inlined_value, int64_t total);

// The node that follows `node` when callers come before their callees, or 0 at the end. Start from 0.
uint32_t call_tree_next(const struct call_tree *tree, uint32_t node);

// The same, but past all that `node` calls.
uint32_t call_tree_skip(const struct call_tree *tree, uint32_t node);

#endif
