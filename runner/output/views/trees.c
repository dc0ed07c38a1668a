// The tree of calls from either end, the heaviest branch first.
#include "output/views/views.h"

#include "base/text.h"
#include "output/unreliable.h"
#include "query/call_tree.h"

#define SMALLEST_SHARE 1000 // A branch is shown if it has at least one part in this many.

// A node, and the plain recursion below it.
struct row {
    uint32_t node, level;
    int64_t calls;
    struct amount self;
    int64_t size;
    size_t position;
};

struct listing {
    VECTOR(struct row) rows;
    int64_t hidden_count, hidden_value;
};

// The node's only child, if that is the same function again.
static uint32_t plain_recursion(const struct call_node *nodes, uint32_t node) {
    uint32_t child = nodes[node].first_child;
    return child && !nodes[child].next_sibling && nodes[child].group == nodes[node].group ? child : 0;
}

// Down to `whole_depth`, small nodes are listed too.
static struct listing list_rows(const struct call_tree *tree, uint32_t whole_depth) {
    const struct call_node *nodes = tree->nodes.items;
    struct listing listing = {0};
    uint32_t *levels_of_children = memory_zeroed(tree->nodes.count, sizeof *levels_of_children);
    for (uint32_t node = call_tree_next(tree, 0); node;) {
        if (nodes[node].depth > whole_depth &&
            call_tree_size(tree, node) < call_tree_size(tree, 0) / SMALLEST_SHARE) {
            listing.hidden_count++;
            listing.hidden_value += nodes[node].total.value;
            node = call_tree_skip(tree, node);
            continue;
        }
        struct row row = {node,
                          levels_of_children[nodes[node].parent],
                          1,
                          nodes[node].self,
                          call_tree_size(tree, node),
                          listing.rows.count};
        for (uint32_t inner; (inner = plain_recursion(nodes, node)); node = inner, row.calls++)
            amount_add(&row.self, nodes[inner].self);
        VECTOR_PUSH(&listing.rows, row);
        levels_of_children[node] = row.level + 1;
        node = call_tree_next(tree, node);
    }
    free(levels_of_children);
    return listing;
}

static int compare_positions(const void *left, const void *right) {
    return COMPARE(((const struct row *)left)->position, ((const struct row *)right)->position);
}

static int compare_heaviest_first(const void *left_item, const void *right_item) {
    const struct row *left = left_item, *right = right_item;
    return left->size != right->size ? COMPARE(right->size, left->size) : compare_positions(left, right);
}

// No child is heavier than its parent, so the heaviest rows are still a tree.
static void keep_heaviest(struct listing *listing, size_t limit, struct table *table) {
    if (!limit || listing->rows.count <= limit) return;
    int64_t surplus = (int64_t)(listing->rows.count - limit);
    table_add_note(
        table, memory_format("Not shown: %s lighter row%s.", text_count(surplus).text, text_plural(surplus)));
    VECTOR_SORT(&listing->rows, compare_heaviest_first);
    listing->rows.count = limit;
    VECTOR_SORT(&listing->rows, compare_positions);
}

static void add_name(struct table *table, const struct groups *groups, const struct call_node *node,
                     const struct row *row) {
    const struct profile_frame *frame =
        groups->keys & KEYS_OF_FUNCTIONS ? groups_frame(groups, node->group) : NULL;
    const char *label = table_keep(table, groups_label(groups, node->group));
    const char *mark = call_tree_mark(node->inlined_value, node->total.value);
    const char *suffix =
        row->calls == 1
            ? mark
            : table_keep(table, memory_format(" (up to %s deep)%s", text_count(row->calls).text, mark));
    TABLE_ADD_CELLS(table, NUMBER_CELL(row->level), NUMBER_CELL(row->calls), NUMBER_CELL(*mark != '\0'),
                    TEXT_CELL(frame ? report_module_name(groups->report, frame->function_id) : ""),
                    MARKED_CELL(label, suffix, row->level));
}

static bool print(const struct request *request, bool is_inverted) {
    struct groups groups = groups_build(request->report, groups_keys_with_code(request->keys));
    struct call_tree tree = call_tree_build(&groups);
    int64_t whole = request->report->total.value;
    uint32_t whole_depth = UINT32_MAX;
    if (is_inverted) {
        struct call_tree upright = tree;
        tree = call_tree_invert(&upright, whole / SMALLEST_SHARE);
        call_tree_free(&upright);
        whole_depth = request->keys & KEYS_OF_CONTEXT ? 2 : 1;
    }
    struct listing listing = list_rows(&tree, request->page.format == PAGE_TEXT ? 0 : whole_depth);

    struct table table = table_for(request->report);
    table_add_amount_columns(&table, is_inverted ? "Self" : "Total", is_inverted ? "self" : "total", false);
    TABLE_ADD_COLUMNS(&table, BAR_COLUMN);
    if (!is_inverted)
        TABLE_ADD_COLUMNS(&table, OPTIONAL_COLUMN("Self", NULL, VALUE), COLUMN(NULL, "self", VALUE));
    TABLE_ADD_COLUMNS(&table, COLUMN(NULL, "depth", INTEGER), COLUMN(NULL, "recursion", INTEGER),
                      COLUMN(NULL, "inlined", FLAG), COLUMN(NULL, "module", TEXT),
                      COLUMN(groups.keys & KEYS_OF_FUNCTIONS ? "Function"
                             : groups.keys & KEY_FILE        ? "File"
                                                             : "Module",
                             "name", NAME));
    keep_heaviest(&listing, request->page.row_limit, &table);
    VECTOR_EACH (row, &listing.rows) {
        const struct call_node *node = &tree.nodes.items[row->node];
        struct amount total = node->total;
        if (node->group == node->context && unreliable_spares(request, groups.keys & KEYS_OF_CONTEXT))
            total.in_step = 0;
        table_add_amount(&table, total, whole);
        TABLE_ADD_CELLS(&table, SHARE_CELL(node->total.value, whole));
        if (!is_inverted)
            TABLE_ADD_CELLS(&table, cell_unless_zero(row->self.value), NUMBER_CELL(row->self.value));
        add_name(&table, &groups, node, row);
    }
    if (listing.hidden_count)
        table_add_note(&table,
                       memory_format("Not shown: %s call%s below %s, with %s in all.",
                                     text_count(listing.hidden_count).text, text_plural(listing.hidden_count),
                                     text_percent(1, SMALLEST_SHARE).text,
                                     request_text(request, listing.hidden_value).text));
    VECTOR_FREE(&listing.rows);
    call_tree_free(&tree);
    groups_free(&groups);
    return request_finish_table(request, &table);
}

bool top_down_print(const struct request *request) { return print(request, false); }
bool bottom_up_print(const struct request *request) { return print(request, true); }
