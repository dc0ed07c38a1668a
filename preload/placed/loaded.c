#include "placed/loaded.h"

#include "binding/exports.h"
#include "handler/own_target.h"

enum { MAX_SEGMENTS = 64, MAX_DYNAMIC_ENTRIES = 4096, MAX_CHAIN = 1024, MAX_NAME = 64, CHAIN_END = 1 };

#define READ(variable, address) loaded_read(&(variable), address, sizeof(variable))

// Where the copy is refused, only the hook of munmap stands between the probe and the read.
bool loaded_read(void *to, uintptr_t from, size_t size) {
    enum target_result result = own_target_memory.copy(&own_target_memory, to, from, size);
    if (result != TARGET_REFUSED) return result == TARGET_OK;
    return sys_is_readable(from, size) && bytes_copy(to, (const void *)from, size);
}

// glibc relocates these in place. musl does not, and neither does glibc where they are read-only.
static void note_entry(struct loaded_module *module, const Elf64_Dyn *entry) {
    uintptr_t base = module->info.dlpi_addr, address = entry->d_un.d_ptr;
    if (entry->d_tag == DT_DEBUG) module->executables_list = address;
    if (address < base) address += base;
    if (entry->d_tag == DT_GNU_HASH) module->hash_address = address;
    if (entry->d_tag == DT_SYMTAB) module->symbols = address;
    if (entry->d_tag == DT_STRTAB) module->names = address;
}

// In aligned blocks, since the page behind its end may be missing.
static void read_dynamic_section(struct loaded_module *module) {
    Elf64_Dyn entries[32];
    uintptr_t next = module->dynamic;
    for (size_t total = 0; total < MAX_DYNAMIC_ENTRIES;) {
        size_t count = (sizeof entries - next % sizeof entries + sizeof *entries - 1) / sizeof *entries;
        if (!loaded_read(entries, next, count * sizeof *entries)) return;
        for (const Elf64_Dyn *entry = entries; entry < entries + count; entry++) {
            if (entry->d_tag == DT_NULL) return;
            note_entry(module, entry);
        }
        total += count;
        next += count * sizeof *entries;
    }
}

static struct loaded_module describe(uintptr_t base, uintptr_t dynamic) {
    struct loaded_module module = {.info.dlpi_addr = base, .dynamic = dynamic};
    if (dynamic) read_dynamic_section(&module);
    if (!module.hash_address || !READ(module.hash, module.hash_address) || !module.hash.filter_words)
        module.hash.bucket_count = 0;
    return module;
}

struct loaded_module loaded_module_of_header(uintptr_t header) {
    Elf64_Ehdr elf;
    Elf64_Phdr segment;
    uintptr_t first = UINTPTR_MAX;
    bool is_elf = header && READ(elf, header) && text_after((const char *)elf.e_ident, ELFMAG);
    for (size_t index = 0; is_elf && index < elf.e_phnum && index < MAX_SEGMENTS; index++) {
        if (!READ(segment, header + elf.e_phoff + index * sizeof segment)) break;
        if (segment.p_type == PT_LOAD && segment.p_vaddr < first) first = page_start(segment.p_vaddr);
        if (segment.p_type == PT_DYNAMIC) return describe(header - first, header - first + segment.p_vaddr);
    }
    return describe(0, 0);
}

struct loaded_module loaded_module_of_link(const struct link_map *link) {
    return describe(link->l_addr, (uintptr_t)link->l_ld);
}

// Zero unless that symbol defines the name.
static uintptr_t definition_at(const struct loaded_module *module, size_t index, const char *name) {
    Elf64_Sym symbol;
    char known[MAX_NAME];
    size_t size = text_length(name) + 1;
    bool is_it = size <= sizeof known && READ(symbol, module->symbols + index * sizeof symbol) &&
                 symbol.st_shndx != SHN_UNDEF && loaded_read(known, module->names + symbol.st_name, size) &&
                 text_equal(known, name);
    return is_it ? module->info.dlpi_addr + symbol.st_value : 0;
}

void *loaded_find_export(const struct dl_phdr_info *info, const char *name) {
    const struct loaded_module *module = (const struct loaded_module *)info;
    if (!module->hash.bucket_count) return NULL;
    uint32_t hash = exports_hash(name), index = 0, known = 0;
    uintptr_t buckets =
        module->hash_address + sizeof module->hash + module->hash.filter_words * sizeof(uint64_t);
    uintptr_t chains = buckets + module->hash.bucket_count * sizeof index;
    if (!READ(index, buckets + hash % module->hash.bucket_count * sizeof index) || !index) return NULL;
    for (int step = 0; step < MAX_CHAIN && !(known & CHAIN_END); step++, index++) {
        if (!READ(known, chains + (index - module->hash.first_symbol) * sizeof known)) break;
        uintptr_t address =
            (known | CHAIN_END) == (hash | CHAIN_END) ? definition_at(module, index, name) : 0;
        if (address) return (void *)address;
    }
    return NULL;
}

// Where the comparison is refused, the probe has to do.
bool loaded_is_there(const struct loaded_module *module) {
    if (sys_is_refused(SYS_futex)) return sys_is_readable(module->hash_address, sizeof module->hash);
    return own_target_memory.compare(&own_target_memory, module->hash_address, module->hash.bucket_count) ==
           TARGET_OK;
}

uintptr_t loaded_find_list(const struct loaded_module *module) {
    uintptr_t list = (uintptr_t)loaded_find_export(&module->info, "_r_debug");
    uintptr_t musls_pointer = list ? 0 : (uintptr_t)loaded_find_export(&module->info, "_dl_debug_addr");
    return musls_pointer && !READ(list, musls_pointer) ? 0 : list;
}
