// The named functions of one image, sorted by address.
#ifndef TICKPROF_CODE_SYMBOLS_TABLE_H
#define TICKPROF_CODE_SYMBOLS_TABLE_H

#include "code/image/contents.h"
#include "code/symbols/search.h"

struct symbol {
    uint64_t start, end;
    const char *name; // As in the file, and owned by the image or the table.
    char *shown_name; // Made on first use.
    uint32_t outer;   // How many entries back the symbol that holds this one's start is; zero for none.
    bool sized, local, is_plt_stub;
};

struct symbol_table {
    VECTOR(struct symbol) symbols;
    struct debug_file separate; // Where a stripped image's symbols came from. It holds no descriptor.
    Elf *unpacked;              // Or else its .gnu_debugdata.
    char *unpacked_bytes;
};

// `contents` is NULL where the binary itself is not to be had.
void symbol_table_read(struct symbol_table *table, const struct image_contents *contents,
                       struct search *search);
// The same for its variables, from the files that `functions` has found.
void symbol_table_read_variables(struct symbol_table *table, const struct image_contents *contents,
                                 const struct symbol_table *functions);
void symbol_table_add_jump_targets(struct symbol_table *table, struct image *image); // See stubs.h.
void symbol_table_free(struct symbol_table *table);

// The innermost symbol that holds the address, or NULL.
struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address);

// Demangled, and owned by the symbol.
char *symbol_name(struct symbol *symbol);

#endif
