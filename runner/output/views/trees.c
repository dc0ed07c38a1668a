// The tree of calls from either end, the heaviest branch first.
#include "output/views/views.h"

#include "base/text.h"
#include "query/call_tree.h"

#define SMALLEST_SHARE 1000 // A branch is shown if it has at least one part in this many.

// A node, and the plain recursion below it.
struct row {
    uint32_t node, level;
    int64_t calls;
    struct amount self;
    int64_t total_ns;
    size_t place;
};

struct listing {
    VECTOR(struct row) rows;
    int64_t hidden_count, hidden_ns;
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
        if (nodes[node].depth > whole_depth && nodes[node].total.ns < nodes[0].total.ns / SMALLEST_SHARE) {
            listing.hidden_count++;
            listing.hidden_ns += nodes[node].total.ns;
            node = call_tree_skip(tree, node);
            continue;
        }
        struct row row = {node,
                          levels_of_children[nodes[node].parent],
                          1,
                          nodes[node].self,
                          nodes[node].total.ns,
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

static int compare_places(const void *left, const void *right) {
    return COMPARE(((const struct row *)left)->place, ((const struct row *)right)->place);
}

static int compare_heaviest_first(const void *left_item, const void *right_item) {
    const struct row *left = left_item, *right = right_item;
    return left->total_ns != right->total_ns ? COMPARE(right->total_ns, left->total_ns)
                                             : compare_places(left, right);
}

// No child is heavier than its parent, so the heaviest rows are still a tree.
static void keep_heaviest(struct listing *listing, size_t limit, struct table *table) {
    if (!limit || listing->rows.count <= limit) return;
    int64_t surplus = (int64_t)(listing->rows.count - limit);
    table_add_note(
        table, memory_format("Not shown: %s lighter row%s.", text_count(surplus).text, text_plural(surplus)));
    VECTOR_SORT(&listing->rows, compare_heaviest_first);
    listing->rows.count = limit;
    VECTOR_SORT(&listing->rows, compare_places);
}

static void add_name(struct table *table, const struct groups *groups, const struct call_node *node,
                     const struct row *row) {
    const struct profile_frame *frame =
        groups->keys & KEYS_OF_FUNCTIONS ? groups_frame(groups, node->group) : NULL;
    const char *label = table_keep(table, groups_label(groups, node->group));
    const char *mark = call_tree_mark(node->inlined_ns, node->total.ns);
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
    int64_t whole_ns = request->report->total.ns;
    uint32_t whole_depth = UINT32_MAX;
    if (is_inverted) {
        struct call_tree upright = tree;
        tree = call_tree_invert(&upright, whole_ns / SMALLEST_SHARE);
        call_tree_free(&upright);
        whole_depth = request->keys & KEYS_OF_CONTEXT ? 2 : 1;
    }
    struct listing listing = list_rows(&tree, request->page.format == PAGE_TEXT ? 0 : whole_depth);

    struct table table = {0};
    if (is_inverted)
        TABLE_ADD_COLUMNS(&table, AMOUNT_COLUMNS("Self", "self", false), BAR_COLUMN);
    else
        TABLE_ADD_COLUMNS(&table, AMOUNT_COLUMNS("Total", "total", false), BAR_COLUMN,
                          OPTIONAL_COLUMN("Self", NULL, DURATION), COLUMN(NULL, "self_seconds", DURATION));
    TABLE_ADD_COLUMNS(&table, COLUMN(NULL, "depth", INTEGER), COLUMN(NULL, "recursion", INTEGER),
                      COLUMN(NULL, "inlined", FLAG), COLUMN(NULL, "module", TEXT),
                      COLUMN(groups.keys & KEYS_OF_FUNCTIONS ? "Function"
                             : groups.keys & KEY_FILE        ? "File"
                                                             : "Module",
                             "name", NAME));
    keep_heaviest(&listing, request->page.row_limit, &table);
    VECTOR_EACH (row, &listing.rows) {
        const struct call_node *node = &tree.nodes.items[row->node];
        table_add_amount(&table, node->total, whole_ns);
        TABLE_ADD_CELLS(&table, SHARE_CELL(node->total.ns, whole_ns));
        if (!is_inverted) TABLE_ADD_CELLS(&table, cell_unless_zero(row->self.ns), NUMBER_CELL(row->self.ns));
        add_name(&table, &groups, node, row);
    }
    if (listing.hidden_count)
        table_add_note(&table,
                       memory_format("Not shown: %s call%s below %s, with %s in all.",
                                     text_count(listing.hidden_count).text, text_plural(listing.hidden_count),
                                     text_percent(1, SMALLEST_SHARE).text,
                                     text_duration(listing.hidden_ns).text));
    VECTOR_FREE(&listing.rows);
    call_tree_free(&tree);
    groups_free(&groups);
    return request_finish_table(request, &table);
}

bool top_down_print(const struct request *request) { return print(request, false); }
bool bottom_up_print(const struct request *request) { return print(request, true); }
