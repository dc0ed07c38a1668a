// gcc describes a lambda as a class without a name. This numbers them as its mangled names do: within their
// function, in the order of the source.
#ifndef TICKPROF_CODE_SYMBOLS_LAMBDAS_H
#define TICKPROF_CODE_SYMBOLS_LAMBDAS_H

#include "base/map.h"

#include <elfutils/libdw.h>
#include <stdbool.h>

bool lambdas_is_closure(Dwarf_Die *type);

// Its operator(), or of a generic lambda one instance. False where the compiler has left it out.
bool lambdas_find_call(Dwarf_Die *closure, Dwarf_Die *call);

// From 1. `numbers` remembers the answers for all closures in the scope.
uint64_t lambdas_number(struct map *numbers, Dwarf_Die *closure, Dwarf_Die *scope);

#endif
