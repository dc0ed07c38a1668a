// The samples as a tree of groups, in which an inlined call is a node too. With keys of context, those groups
// are the first level. Calls within one file or module make no new level.
#ifndef TICKPROF_QUERY_CALL_TREE_H
#define TICKPROF_QUERY_CALL_TREE_H

#include "query/groups.h"

// Nodes refer to each other by index, and a parent's is less than its child's. Node 0 is the root: it stands
// for no group and is nobody's child, so 0 also means "none". Children are in order of falling total time;
// nodes without time are nobody's children.
struct call_node {
    uint32_t group, context, parent, first_child, next_sibling, depth;
    struct amount self, total;
    int64_t inlined_ns; // The part of the total in which it was inlined into its parent.
};

struct call_tree {
    VECTOR(struct call_node) nodes;
    uint32_t *leaves; // By index of tally.
};

struct call_tree call_tree_build(const struct groups *groups);

// The tree from running code to its callers, without `leaves`. A node with less than `min_ns` has no
// children.
struct call_tree call_tree_invert(const struct call_tree *tree, int64_t min_ns);

void call_tree_free(struct call_tree *tree);

// By node, whether none of its ancestors has the same one of `ids`, which are by node and below `id_count`.
// Summing the totals of these alone counts recursion once. The caller frees it.
bool *call_tree_find_outermost(const struct call_tree *tree, const uint32_t *ids, size_t id_count);

// MARK_INLINED, MARK_PARTLY_INLINED or "".
const char *call_tree_mark(int64_t inlined_ns, int64_t total_ns);

// The node that follows `node` when callers come before their callees, or 0 at the end. Start from 0.
uint32_t call_tree_next(const struct call_tree *tree, uint32_t node);

// The same, but past all that `node` calls.
uint32_t call_tree_skip(const struct call_tree *tree, uint32_t node);

#endif
