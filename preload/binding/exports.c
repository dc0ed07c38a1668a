#include "binding/exports.h"

#include "common/bare/bytes.h"

enum { VERSION_HIDDEN = 0x8000, CHAIN_END = 1 };

struct gnu_hash_table {
    uint32_t bucket_count, first_symbol, filter_words, filter_shift;
    uint64_t filter[]; // Then the buckets, then a hash for each symbol.
};

struct sysv_hash_table {
    uint32_t bucket_count, symbol_count;
    uint32_t links[]; // The buckets, then the next symbol for each.
};

static void read_entry(struct dynamic_tables *tables, const Elf64_Dyn *entry, uintptr_t bias) {
    void *address = (void *)(bias + entry->d_un.d_ptr);
    switch (entry->d_tag) {
    case DT_GNU_HASH: tables->hash = address; break;
    case DT_HASH: tables->sysv_hash = address; break;
    case DT_SYMTAB: tables->symbols = address; break;
    case DT_STRTAB: tables->names = address; break;
    case DT_VERSYM: tables->versions = address; break;
    case DT_RELA: tables->data_relocations = address; break;
    case DT_JMPREL: tables->call_relocations = address; break;
    case DT_RELASZ: tables->data_count = entry->d_un.d_val / sizeof(Elf64_Rela); break;
    case DT_RELACOUNT: tables->relative_count = entry->d_un.d_val; break;
    case DT_PLTRELSZ: tables->call_count = entry->d_un.d_val / sizeof(Elf64_Rela); break;
    default: break;
    }
}

struct dynamic_tables exports_read_tables(const struct dl_phdr_info *module) {
    struct dynamic_tables tables = {.base = module->dlpi_addr};
    for (const Elf64_Phdr *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum;
         segment++) {
        if (segment->p_type != PT_DYNAMIC) continue;
        // The loader relocates these entries in place, unless they are read-only as the vDSO's are.
        uintptr_t bias = segment->p_flags & PF_W ? 0 : module->dlpi_addr;
        for (const Elf64_Dyn *entry = (const Elf64_Dyn *)(module->dlpi_addr + segment->p_vaddr); entry->d_tag;
             entry++)
            read_entry(&tables, entry, bias);
    }
    return tables;
}

static const uint32_t *buckets_of(const struct gnu_hash_table *table) {
    return (const uint32_t *)(table->filter + table->filter_words);
}

static uint32_t hash_of_symbol(const struct gnu_hash_table *table, size_t index) {
    return buckets_of(table)[table->bucket_count + index - table->first_symbol];
}

static bool defines(const struct dynamic_tables *tables, const Elf64_Sym *symbol, const char *name) {
    return symbol->st_shndx != SHN_UNDEF && text_equal(tables->names + symbol->st_name, name);
}

static uint32_t sysv_hash(const char *name) {
    uint32_t hash = 0;
    for (const char *letter = name; *letter; letter++) {
        hash = (hash << 4) + (uint8_t)*letter;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    return hash;
}

static Elf64_Sym *next_in_sysv_table(const struct dynamic_tables *tables, const char *name,
                                     const Elf64_Sym *previous) {
    const struct sysv_hash_table *table = tables->sysv_hash;
    if (!table || !table->bucket_count) return NULL;
    const uint32_t *next = table->links + table->bucket_count;
    uint32_t index =
        previous ? next[previous - tables->symbols] : table->links[sysv_hash(name) % table->bucket_count];
    while (index && !defines(tables, &tables->symbols[index], name)) index = next[index];
    return index ? &tables->symbols[index] : NULL;
}

Elf64_Sym *exports_next_definition(const struct dynamic_tables *tables, const char *name,
                                   const Elf64_Sym *previous) {
    const struct gnu_hash_table *table = tables->hash;
    if (!table) return next_in_sysv_table(tables, name, previous);
    if (!table->bucket_count || !table->filter_words) return NULL;
    uint32_t hash = exports_hash(name);
    if (!(table->filter[hash / 64 % table->filter_words] >> hash % 64 & 1)) return NULL;

    for (size_t index = buckets_of(table)[hash % table->bucket_count]; index && index >= table->first_symbol;
         index++) {
        uint32_t known = hash_of_symbol(table, index);
        Elf64_Sym *symbol = &tables->symbols[index];
        if ((known | CHAIN_END) == (hash | CHAIN_END) && (!previous || symbol > previous) &&
            defines(tables, symbol, name))
            return symbol;
        if (known & CHAIN_END) break;
    }
    return NULL;
}

bool exports_is_old(const struct dynamic_tables *tables, const Elf64_Sym *symbol) {
    return tables->versions && tables->versions[symbol - tables->symbols] & VERSION_HIDDEN;
}

// The last bucket's chain ends with the last symbol.
size_t exports_symbol_count(const struct dynamic_tables *tables) {
    if (!tables->hash) return tables->sysv_hash->symbol_count;
    size_t last = 0;
    for (size_t bucket = tables->hash->bucket_count; !last && bucket--;)
        last = buckets_of(tables->hash)[bucket];
    while (last && !(hash_of_symbol(tables->hash, last) & CHAIN_END)) last++;
    return last + 1;
}

void *exports_find_in(const struct dynamic_tables *tables, const char *name) {
    for (const Elf64_Sym *symbol = NULL; (symbol = exports_next_definition(tables, name, symbol));)
        if (!exports_is_old(tables, symbol)) return (void *)(tables->base + symbol->st_value);
    return NULL;
}

void *exports_find(const struct dl_phdr_info *module, const char *name) {
    struct dynamic_tables tables = exports_read_tables(module);
    return exports_find_in(&tables, name);
}
