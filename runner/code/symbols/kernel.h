// The running kernel's functions and those of its modules, from /proc/kallsyms.
#ifndef TICKPROF_CODE_SYMBOLS_KERNEL_H
#define TICKPROF_CODE_SYMBOLS_KERNEL_H

#include "base/vector.h"

#include <stdbool.h>
#include <stdint.h>

// A zeroed one is empty. So is one that was read where kptr_restrict hides the addresses.
struct kernel_symbols {
    VECTOR(struct kernel_symbol {
        uint64_t start;
        uint32_t name; // An offset in `names`. A module's function is "NAME [MODULE]".
        bool is_code;
    })
    symbols;
    VECTOR(char) names;
};

// Both replace what it holds. The second takes a file in the same form.
void kernel_symbols_read(struct kernel_symbols *table);
void kernel_symbols_read_file(struct kernel_symbols *table, const char *path);
void kernel_symbols_free(struct kernel_symbols *table);

// The name of the function at that address, and where it starts; or NULL. It lasts until the next reading.
const char *kernel_symbols_find(const struct kernel_symbols *table, uint64_t address, uint64_t *start);

// Of a function or of one of the linker's marks in the code; or zero. It searches the whole table.
uint64_t kernel_symbols_address_of(const struct kernel_symbols *table, const char *name);

#endif
