// gcc folds a function whose address must stay its own by leaving only a jump to its twin, which then seems
// to be what was called. In symbols that looks like any tail call, but DWARF gives such a function no code.
#ifndef TICKPROF_CODE_SYMBOLS_THUNKS_H
#define TICKPROF_CODE_SYMBOLS_THUNKS_H

#include "code/symbols/scopes.h"
#include "code/symbols/table.h"

typedef bool code_source(void *context, uint64_t address, void *bytes, size_t size);

// Adds each as an alias of its twin.
void thunks_add_aliases(struct symbol_table *table, const struct scopes *scopes, code_source *read,
                        void *context);

#endif
