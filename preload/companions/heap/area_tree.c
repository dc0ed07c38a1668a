// A treap: a search tree by address, and a heap by a hash of the node's place. It uses no recursion, since
// the stack may be a signal handler's.
#include "companions/heap/area_tree.h"

#include "common/bare/slot.h"
#include "common/bare/sys.h"
#include "companions/heap/far_address.h"

#include <stddef.h>
#include <sys/mman.h>

enum { FIRST_NODES = 512, CHUNK_NODES = 4096, MAX_NODES = 1 << 20 };

struct node {
    struct area area;
    struct node *below, *above; // A free node has the next one below it.
};

// No node is a static variable: a garbage collector would take its range for pointers into its heap.
static struct node *root, *first_free, *unused, *unused_end;
static _Atomic unsigned count;

static size_t priority(const struct node *node) { return slot_of_key((uintptr_t)node / sizeof *node, 32); }

static struct node **link_towards(struct node *node, uintptr_t start) {
    return start < node->area.range.start ? &node->below : &node->above;
}

struct area *area_tree_find_from(uintptr_t address) {
    struct area *found = NULL;
    for (struct node *node = root; node;) {
        bool ends_above = node->area.range.end > address;
        if (ends_above) found = &node->area;
        node = ends_above ? node->below : node->above;
    }
    return found;
}

// Shares a subtree out between two links.
static void split(struct node *tree, uintptr_t start, struct node **below, struct node **above) {
    while (tree) {
        if (tree->area.range.start < start) {
            *below = tree;
            below = &tree->above;
            tree = *below;
        } else {
            *above = tree;
            above = &tree->below;
            tree = *above;
        }
    }
    *below = *above = NULL;
}

static void join(struct node *below, struct node *above, struct node **link) {
    while (below && above) {
        if (priority(below) > priority(above)) {
            *link = below;
            link = &below->above;
            below = *link;
        } else {
            *link = above;
            link = &above->below;
            above = *link;
        }
    }
    *link = below ? below : above;
}

bool area_tree_make_room(void) {
    if (first_free || unused < unused_end) return true;
    if (count >= MAX_NODES) return false;
    size_t nodes = unused ? CHUNK_NODES : FIRST_NODES, size = nodes * sizeof *unused;
    long chunk =
        SYS(mmap, far_address_take(size), size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (chunk < 0) return false;
    unused = (struct node *)chunk;
    unused_end = unused + nodes;
    return true;
}

struct area *area_tree_add(const struct area *area) {
    struct node *node = first_free ? first_free : unused++, **link = &root;
    if (first_free) first_free = node->below;
    node->area = *area;
    while (*link && priority(*link) > priority(node)) link = link_towards(*link, area->range.start);
    split(*link, area->range.start, &node->below, &node->above);
    *link = node;
    count++;
    return &node->area;
}

void area_tree_remove(struct area *area) {
    struct node *node = (struct node *)area, **link = &root;
    while (*link != node) link = link_towards(*link, area->range.start);
    join(node->below, node->above, link);
    node->below = first_free;
    first_free = node;
    count--;
}

void area_tree_clear(void) {
    root = first_free = unused = unused_end = NULL;
    count = 0;
}

unsigned area_tree_count(void) { return count; }
