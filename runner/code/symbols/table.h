// The named functions of one image, sorted by address.
#ifndef TICKPROF_CODE_SYMBOLS_TABLE_H
#define TICKPROF_CODE_SYMBOLS_TABLE_H

#include "base/map.h"
#include "base/vector.h"
#include "code/symbols/debug_file.h"

struct symbol {
    uint64_t start, end;
    const char *name; // As in the file, and owned by the image or the table.
    char *shown_name; // Made on first use.
    uint32_t outer;   // How many entries back the symbol that holds this one's start is; zero for none.
    bool sized, local, weak, is_plt_stub;
    bool is_indirect; // It names the resolver of an IFUNC, which has a name of its own.
    bool is_folded;   // An alias that is known to be a function of its own.
};

// Functions that share their code. See domain/folding.h for the name.
struct folding {
    char *name, *aliases;
};

struct symbol_table {
    VECTOR(struct symbol) symbols;
    VECTOR(struct symbol) aliases; // Further names for the code of those, in the same order.
    struct map foldings;           // What aliases.h has found, by address.
    bool is_of_gold;               // It drops the symbol of a static function that it folds.
    bool folds_exported;           // Its linker or compiler can fold exported functions onto each other.
    struct debug_file separate;    // Where a stripped image's symbols came from. It holds no descriptor.
    Elf *unpacked;                 // Or else its .gnu_debugdata.
    char *unpacked_bytes;
};

// Call after adding symbols. Sorts them, sets aliases aside, drops labels inside functions, and links nested
// ones.
void symbol_table_arrange(struct symbol_table *table);
void symbol_table_free(struct symbol_table *table);

// The innermost symbol that holds the address, or NULL.
struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address);

// Demangled, and owned by the symbol.
char *symbol_name(struct symbol *symbol);

#endif
