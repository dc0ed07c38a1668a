// The way up from a DWARF entry, which the format does not record.
#ifndef TICKPROF_CODE_SYMBOLS_DWARF_TREE_H
#define TICKPROF_CODE_SYMBOLS_DWARF_TREE_H

#include "base/map.h"

#include <elfutils/libdw.h>
#include <stdbool.h>

// Zeroed, it is empty.
struct dwarf_tree {
    struct map children; // By an entry's `addr`.
};

void dwarf_tree_free(struct dwarf_tree *tree);

// The nearest entry around `die` that is no mere block: at the top, its unit. False where there is none.
bool dwarf_tree_find_scope(struct dwarf_tree *tree, Dwarf_Die *die, Dwarf_Die *scope);

// Loops with `child`, a Dwarf_Die, being each child of an entry in turn.
#define DWARF_EACH_CHILD(child, parent)                                                                      \
    for (Dwarf_Die(child), *more_ = dwarf_child((parent), &(child)) == 0 ? &(child) : NULL; more_;           \
         more_ = dwarf_siblingof(&(child), &(child)) == 0 ? &(child) : NULL)

#endif
