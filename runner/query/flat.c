#include "query/flat.h"

#include "base/memory.h"
#include "query/call_tree.h"

static int compare_hottest_first(const void *left_item, const void *right_item) {
    const struct flat_row *left = left_item, *right = right_item;
    if (left->self.value != right->self.value) return COMPARE(right->self.value, left->self.value);
    if (left->total.value != right->total.value) return COMPARE(right->total.value, left->total.value);
    return left->code != right->code ? COMPARE(left->code, right->code)
                                     : COMPARE(left->context, right->context);
}

flat_list flat_build(const struct groups *groups) {
    struct call_tree tree = call_tree_build(groups);
    flat_list rows = {0};
    struct map known = {0};
    uint32_t *numbers =
        memory_zeroed(tree.nodes.count, sizeof *numbers); // By node: its row's index plus one.
    for (size_t index = 1; index < tree.nodes.count; index++) {
        const struct call_node *node = &tree.nodes.items[index];
        uint32_t code = node->group == node->context ? 0 : node->group;
        if (!call_tree_size(&tree, (uint32_t)index) || (groups->of_frames && !code)) continue;
        if ((numbers[index] = (uint32_t)map_get(&known, MAP_KEY(node->context, code)))) continue;
        VECTOR_PUSH(&rows, {.context = node->context, .code = code});
        map_put(&known, MAP_KEY(node->context, code), numbers[index] = (uint32_t)rows.count);
    }
    bool *is_outermost = call_tree_find_outermost(&tree, numbers, rows.count + 1);
    for (size_t index = 1; rows.count && index < tree.nodes.count; index++) {
        if (!numbers[index]) continue;
        const struct call_node *node = &tree.nodes.items[index];
        struct flat_row *row = &rows.items[numbers[index] - 1];
        amount_add(&row->self, node->self);
        if (!is_outermost[index]) continue;
        amount_add(&row->total, node->total);
        row->inlined_value += node->inlined_value;
    }
    VECTOR_EACH (bucket, &groups->report->buckets) {
        uint32_t number = numbers[tree.leaves[bucket - groups->report->buckets.items]];
        if (number && rows.count) mode_times_add(&rows.items[number - 1].self_modes, groups->report, bucket);
    }
    size_t kept = 0;
    VECTOR_EACH (row, &rows)
        if (row->self.value || row->total.value) rows.items[kept++] = *row;
    rows.count = kept;
    VECTOR_SORT(&rows, compare_hottest_first);
    free(is_outermost);
    free(numbers);
    map_free(&known);
    call_tree_free(&tree);
    return rows;
}
