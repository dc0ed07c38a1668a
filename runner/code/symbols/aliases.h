// Tells the two reasons for several symbols at one address apart. Plain aliases are one function under
// several names: malloc and __libc_malloc, a constructor's variants, a symbol's versions. Folded functions
// were written separately, and share code since a linker or compiler found them identical; any of them may
// have been called.
#ifndef TICKPROF_CODE_SYMBOLS_ALIASES_H
#define TICKPROF_CODE_SYMBOLS_ALIASES_H

#include "code/symbols/table.h"

// Call for each file that the table's symbols come from. gold, lld and mold can fold any function.
void aliases_note_linker(struct symbol_table *table, Elf *elf);

// The functions that share the symbol's code, or NULL where it is one function's. The table owns the result.
const struct folding *aliases_find_folding(struct symbol_table *table, const struct symbol *symbol);

// The names of the functions that have the symbol's code, by symbols alone: one, unless it is folded.
string_list aliases_list_functions(const struct symbol_table *table, const struct symbol *symbol);

// For a caller that knows better. Call it before the symbol's folding is asked for.
void aliases_set_functions(struct symbol_table *table, const struct symbol *symbol, string_list *names);

#endif
