// A treap: a search tree by address, and a heap by a hash of the node's index. It uses no recursion, since
// the stack may be a signal handler's.
#include "companions/heap/area_tree.h"

#include "common/bare/slot.h"

#include <stdatomic.h>
#include <stddef.h>

typedef uint32_t node_index; // Zero for none.

struct node {
    struct area area;
    node_index below, above; // A free node has the next one below it.
};

static struct node nodes[AREA_TREE_ROOM + 1];
static node_index root, first_free, last_used;
static _Atomic unsigned count;

static size_t priority(node_index index) { return slot_of_key(index, 32); }

static node_index *link_towards(node_index index, uintptr_t start) {
    return start < nodes[index].area.range.start ? &nodes[index].below : &nodes[index].above;
}

struct area *area_tree_find_from(uintptr_t address) {
    struct area *found = NULL;
    for (node_index index = root; index;) {
        bool ends_above = nodes[index].area.range.end > address;
        if (ends_above) found = &nodes[index].area;
        index = ends_above ? nodes[index].below : nodes[index].above;
    }
    return found;
}

// Shares a subtree out between two links.
static void split(node_index tree, uintptr_t start, node_index *below, node_index *above) {
    while (tree) {
        node_index *next = link_towards(tree, start);
        node_index **side = next == &nodes[tree].above ? &below : &above;
        **side = tree;
        *side = next;
        tree = *next;
    }
    *below = *above = 0;
}

static void join(node_index below, node_index above, node_index *link) {
    while (below && above) {
        if (priority(below) > priority(above)) {
            *link = below;
            link = &nodes[below].above;
            below = *link;
        } else {
            *link = above;
            link = &nodes[above].below;
            above = *link;
        }
    }
    *link = below ? below : above;
}

struct area *area_tree_add(const struct area *area) {
    node_index index = first_free ? first_free : ++last_used, *link = &root;
    if (first_free) first_free = nodes[index].below;
    nodes[index].area = *area;
    while (*link && priority(*link) > priority(index)) link = link_towards(*link, area->range.start);
    split(*link, area->range.start, &nodes[index].below, &nodes[index].above);
    *link = index;
    count++;
    return &nodes[index].area;
}

void area_tree_remove(struct area *area) {
    struct node *node = (struct node *)area;
    node_index index = (node_index)(node - nodes), *link = &root;
    while (*link != index) link = link_towards(*link, area->range.start);
    join(node->below, node->above, link);
    node->below = first_free;
    first_free = index;
    count--;
}

void area_tree_clear(void) { root = first_free = last_used = count = 0; }

unsigned area_tree_count(void) { return count; }
