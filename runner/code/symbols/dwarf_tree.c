#include "code/symbols/dwarf_tree.h"

#include "base/memory.h"
#include "base/vector.h"

#include <dwarf.h>

typedef VECTOR(Dwarf_Die) die_list;

void dwarf_tree_free(struct dwarf_tree *tree) {
    MAP_EACH (entry, &tree->children) {
        die_list *children = entry->pointer;
        VECTOR_FREE(children);
        free(children);
    }
    map_free(&tree->children);
}

static const die_list *children_of(struct dwarf_tree *tree, Dwarf_Die *parent) {
    die_list *children = map_get_pointer(&tree->children, MAP_KEY(parent->addr, 0));
    if (children) return children;
    children = memory_zeroed(1, sizeof *children);
    DWARF_EACH_CHILD (child, parent) VECTOR_PUSH(children, child);
    map_put_pointer(&tree->children, MAP_KEY(parent->addr, 0), children);
    return children;
}

// Entries lie in the order of a walk, so the last child that does not start after `die` holds it.
bool dwarf_tree_find_scope(struct dwarf_tree *tree, Dwarf_Die *die, Dwarf_Die *scope) {
    Dwarf_Die outer;
    if (!dwarf_diecu(die, &outer, NULL, NULL)) return false;
    for (;;) {
        if (dwarf_tag(&outer) != DW_TAG_lexical_block) *scope = outer;
        const die_list *children = children_of(tree, &outer);
        size_t started = VECTOR_COUNT_LEADING(child, children, child->addr <= die->addr);
        if (!started) return false;
        outer = children->items[started - 1];
        if (outer.addr == die->addr) return true;
    }
}
