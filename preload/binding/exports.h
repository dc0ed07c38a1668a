// Reads a loaded module's dynamic tables. Unlike dlsym it takes no lock, allocates nothing and leaves dlerror
// alone.
#ifndef TICKPROF_BINDING_EXPORTS_H
#define TICKPROF_BINDING_EXPORTS_H

#include <link.h>
#include <stdbool.h>

// What a module lacks is NULL or zero.
struct dynamic_tables {
    uintptr_t base;
    const struct gnu_hash_table *hash;
    const struct sysv_hash_table *sysv_hash; // Only used without the other.
    Elf64_Sym *symbols;
    const char *names;
    const Elf64_Half *versions;
    const Elf64_Rela *data_relocations, *call_relocations;
    size_t data_count, relative_count, call_count; // The relative ones are the first of the data's.
};

// As a GNU hash table has it.
static inline uint32_t exports_hash(const char *name) {
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++) hash = hash * 33 + (uint8_t)*letter;
    return hash;
}

struct dynamic_tables exports_read_tables(const struct dl_phdr_info *module);

// The definitions of a name, one for each version: pass NULL for the first.
Elf64_Sym *exports_next_definition(const struct dynamic_tables *tables, const char *name,
                                   const Elf64_Sym *previous);

// Whether only programs that were linked against an earlier release of the module get this definition.
bool exports_is_old(const struct dynamic_tables *tables, const Elf64_Sym *symbol);

size_t exports_symbol_count(const struct dynamic_tables *tables);

// The address of the function or variable that the module itself defines, or NULL.
void *exports_find_in(const struct dynamic_tables *tables, const char *name);
void *exports_find(const struct dl_phdr_info *module, const char *name);

#endif
