#include "query/call_tree.h"

#include "base/map.h"
#include "base/memory.h"

// A stack in one context. As with nodes, 0 is none, and a parent comes first.
struct path {
    uint32_t parent, node, inlined_count;
    int64_t total;
};

struct builder {
    struct call_tree tree;
    struct map children, path_indexes;
    uint32_t *paths_without_context; // By stack id. Most trees have no other, and so need no map of them.
    VECTOR(struct path) paths;
    VECTOR(uint32_t) unknown_stacks;
};

static uint32_t child_for(struct builder *builder, uint32_t parent, uint32_t group, uint32_t context) {
    struct call_tree *tree = &builder->tree;
    uint32_t child = (uint32_t)map_get(&builder->children, MAP_KEY(parent, group));
    if (child) return child;
    child = (uint32_t)tree->nodes.count;
    map_put(&builder->children, MAP_KEY(parent, group), child);
    VECTOR_PUSH(
        &tree->nodes,
        {.group = group, .context = context, .parent = parent, .depth = tree->nodes.items[parent].depth + 1});
    return child;
}

static uint32_t top_of(struct builder *builder, uint32_t context) {
    return context ? child_for(builder, 0, context, context) : 0;
}

static uint32_t find_path(const struct builder *builder, uint32_t context, uint32_t stack_id) {
    return context ? (uint32_t)map_get(&builder->path_indexes, MAP_KEY(context, stack_id))
                   : builder->paths_without_context[stack_id];
}

static uint32_t add_path(struct builder *builder, const struct groups *groups, uint32_t context,
                         uint32_t parent, uint32_t stack_id) {
    bool are_calls = groups->keys & KEYS_OF_FUNCTIONS;
    uint32_t node = parent ? builder->paths.items[parent].node : top_of(builder, context);
    size_t count;
    const struct profile_frame *frames = report_frames(groups->report, stack_id, &count);
    for (size_t depth = 0; depth < count; depth++) {
        uint32_t group = groups_of_frame(groups, &frames[depth]);
        if (are_calls || group != builder->tree.nodes.items[node].group)
            node = child_for(builder, node, group, context);
    }
    if (context)
        map_put(&builder->path_indexes, MAP_KEY(context, stack_id), builder->paths.count);
    else
        builder->paths_without_context[stack_id] = (uint32_t)builder->paths.count;
    VECTOR_PUSH(&builder->paths, {parent, node, are_calls ? (uint32_t)count - 1 : 0, 0});
    return (uint32_t)builder->paths.count - 1;
}

static uint32_t add_bucket(struct builder *builder, const struct groups *groups,
                           const struct bucket *bucket) {
    uint32_t context = groups->of_buckets[bucket - groups->report->buckets.items], path = 0;
    if (!groups->of_frames) return top_of(builder, context);
    for (uint32_t id = bucket->stack_id; id && !(path = find_path(builder, context, id));
         id = PROFILE_ROW(&groups->report->profile, stacks, id)->parent_id)
        VECTOR_PUSH(&builder->unknown_stacks, id);
    while (builder->unknown_stacks.count)
        path = add_path(builder, groups, context, path,
                        builder->unknown_stacks.items[--builder->unknown_stacks.count]);
    builder->paths.items[path].total += bucket->amount.value;
    return builder->paths.items[path].node;
}

static void sum_up(struct builder *builder) {
    struct call_node *nodes = builder->tree.nodes.items;
    for (size_t index = builder->paths.count - 1; index > 0; index--) {
        const struct path *path = &builder->paths.items[index];
        builder->paths.items[path->parent].total += path->total;
        for (uint32_t node = path->node, left = path->inlined_count; left; left--, node = nodes[node].parent)
            nodes[node].inlined_value += path->total;
    }
    for (size_t node = builder->tree.nodes.count - 1; node > 0; node--) {
        amount_add(&nodes[node].total, nodes[node].self);
        amount_add(&nodes[nodes[node].parent].total, nodes[node].total);
    }
}

static int64_t *find_sizes(const struct call_tree *tree) {
    const struct call_node *nodes = tree->nodes.items;
    int64_t *sizes = memory_zeroed(tree->nodes.count, sizeof *sizes);
    int64_t *totals_below = memory_zeroed(tree->nodes.count, sizeof *totals_below);
    for (size_t node = tree->nodes.count - 1; node > 0; node--) {
        sizes[node] += labs(nodes[node].total.value - totals_below[node]);
        sizes[nodes[node].parent] += sizes[node];
        totals_below[nodes[node].parent] += nodes[node].total.value;
    }
    free(totals_below);
    return sizes;
}

struct ranked_node {
    int64_t size;
    uint32_t node;
};

static int compare_lightest_first(const void *left_item, const void *right_item) {
    const struct ranked_node *left = left_item, *right = right_item;
    return left->size != right->size ? COMPARE(left->size, right->size) : COMPARE(right->node, left->node);
}

static struct call_tree finish(struct builder *builder, bool is_level) {
    if (is_level) builder->tree.sizes = find_sizes(&builder->tree);
    struct call_node *nodes = builder->tree.nodes.items;
    VECTOR(struct ranked_node) ranking = {0};
    for (uint32_t node = 1; node < builder->tree.nodes.count; node++)
        if (call_tree_size(&builder->tree, node))
            VECTOR_PUSH(&ranking, {call_tree_size(&builder->tree, node), node});
    VECTOR_SORT(&ranking, compare_lightest_first);
    VECTOR_EACH (ranked, &ranking) {
        struct call_node *parent = &nodes[nodes[ranked->node].parent];
        nodes[ranked->node].next_sibling = parent->first_child;
        parent->first_child = ranked->node;
    }
    VECTOR_FREE(&ranking);
    map_free(&builder->children);
    map_free(&builder->path_indexes);
    free(builder->paths_without_context);
    VECTOR_FREE(&builder->paths);
    VECTOR_FREE(&builder->unknown_stacks);
    return builder->tree;
}

// Leaves the totals at zero.
static struct builder add_buckets(const struct groups *groups) {
    const struct report *report = groups->report;
    struct builder builder = {.tree.leaves = memory_zeroed(report->buckets.count, sizeof(uint32_t)),
                              .paths_without_context =
                                  memory_zeroed(report->profile.stacks.count + 1, sizeof(uint32_t))};
    VECTOR_PUSH(&builder.tree.nodes, {0});
    VECTOR_PUSH(&builder.paths, {0});
    for (size_t index = 0; index < report->buckets.count; index++) {
        uint32_t leaf = builder.tree.leaves[index] =
            add_bucket(&builder, groups, &report->buckets.items[index]);
        amount_add(&builder.tree.nodes.items[leaf].self, report->buckets.items[index].amount);
    }
    return builder;
}

struct call_tree call_tree_build(const struct groups *groups) {
    struct builder builder = add_buckets(groups);
    sum_up(&builder);
    return finish(&builder, groups->report->metric.kind == METRIC_LEVEL);
}

struct call_tree call_tree_build_positive(const struct groups *groups, int64_t *left_out) {
    struct builder builder = add_buckets(groups);
    *left_out = 0;
    VECTOR_EACH (node, &builder.tree.nodes) {
        if (node->self.value >= 0) continue;
        *left_out += node->self.value;
        node->self = (struct amount){0};
    }
    sum_up(&builder);
    return finish(&builder, false);
}

// The amount of one node on its way up the tree, and so down the inverted one.
struct climber {
    uint32_t from, to;
    struct amount amount;
};

static double inlined_share(const struct call_node *node) {
    int64_t inlined = labs(node->inlined_value), total = labs(node->total.value);
    return inlined < total ? (double)inlined / (double)total : inlined > 0;
}

struct call_tree call_tree_invert(const struct call_tree *tree, int64_t min_value) {
    const struct call_node *nodes = tree->nodes.items;
    struct builder builder = {0};
    VECTOR_PUSH(&builder.tree.nodes, {.total = nodes[0].total});
    VECTOR(struct climber) climbers = {0};
    for (uint32_t node = 1; node < tree->nodes.count; node++) {
        if (!nodes[node].self.value) continue;
        uint32_t top = top_of(&builder, nodes[node].context);
        if (top) amount_add(&builder.tree.nodes.items[top].total, nodes[node].self);
        VECTOR_PUSH(&climbers, {node, top, nodes[node].self});
    }
    while (climbers.count) {
        VECTOR_EACH (climber, &climbers) {
            const struct call_node *from = &nodes[climber->from];
            climber->to = child_for(&builder, climber->to, from->group, from->context);
            climber->from = from->parent;
            struct call_node *to = &builder.tree.nodes.items[climber->to];
            amount_add(&to->total, climber->amount);
            to->inlined_value += (int64_t)((double)climber->amount.value * inlined_share(from));
        }
        size_t left = 0;
        VECTOR_EACH (climber, &climbers)
            if (nodes[climber->from].group != nodes[climber->from].context &&
                (tree->sizes || builder.tree.nodes.items[climber->to].total.value >= min_value))
                climbers.items[left++] = *climber;
        climbers.count = left;
    }
    VECTOR_FREE(&climbers);
    return finish(&builder, tree->sizes);
}

void call_tree_free(struct call_tree *tree) {
    VECTOR_FREE(&tree->nodes);
    free(tree->leaves);
    free(tree->sizes);
}

bool *call_tree_find_outermost(const struct call_tree *tree, const uint32_t *ids, size_t id_count) {
    const struct call_node *nodes = tree->nodes.items;
    bool *is_outermost = memory_zeroed(tree->nodes.count, sizeof *is_outermost);
    uint32_t *counts_on_path = memory_zeroed(id_count, sizeof *counts_on_path);
    for (uint32_t node = 0, next; (next = call_tree_next(tree, node)); node = next) {
        for (; node != nodes[next].parent; node = nodes[node].parent) counts_on_path[ids[node]]--;
        is_outermost[next] = counts_on_path[ids[next]]++ == 0;
    }
    free(counts_on_path);
    return is_outermost;
}

const char *call_tree_mark(int64_t inlined_value, int64_t total) {
    return !inlined_value ? "" : labs(inlined_value) < labs(total) ? MARK_PARTLY_INLINED : MARK_INLINED;
}

uint32_t call_tree_next(const struct call_tree *tree, uint32_t node) {
    uint32_t child = tree->nodes.items[node].first_child;
    return child ? child : call_tree_skip(tree, node);
}

uint32_t call_tree_skip(const struct call_tree *tree, uint32_t node) {
    const struct call_node *nodes = tree->nodes.items;
    while (node && !nodes[node].next_sibling) node = nodes[node].parent;
    return nodes[node].next_sibling;
}
