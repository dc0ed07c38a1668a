// What DWARF calls a function. gcc gives no linkage name to a C++ function that is local to its unit, so for
// one that has no symbol either, the name is put together from its scopes and types, in the demangler's
// style.
#ifndef TICKPROF_CODE_SYMBOLS_DWARF_NAMES_H
#define TICKPROF_CODE_SYMBOLS_DWARF_NAMES_H

#include "code/symbols/dwarf_tree.h"

// Zeroed, it is empty.
struct dwarf_names {
    struct dwarf_tree tree;
    struct map names, lambda_numbers; // By an entry's `addr`.
    int nesting;
};

void dwarf_names_free(struct dwarf_names *names);

// Its demangled linkage name, or else its name after those of the scopes around it; or NULL. The caller frees
// it.
char *dwarf_names_of_function(struct dwarf_names *names, Dwarf_Die *function);

// The entry that says where the function is defined: for a lambda, its class.
Dwarf_Die dwarf_names_definition(struct dwarf_names *names, Dwarf_Die *function);

// As a symbol table has it, or NULL.
const char *dwarf_names_linkage(Dwarf_Die *function);

#endif
