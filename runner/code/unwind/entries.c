#include "code/unwind/entries.h"

#include <string.h>

// Assembly often leaves out the type. gcc's `.cold` parts are jumped to, from inside a frame.
static bool is_entry(const GElf_Sym *symbol, const char *name) {
    unsigned type = GELF_ST_TYPE(symbol->st_info);
    return (type == STT_FUNC || (type == STT_NOTYPE && GELF_ST_BIND(symbol->st_info) == STB_GLOBAL)) &&
           symbol->st_shndx != SHN_UNDEF && symbol->st_shndx < SHN_LORESERVE && name &&
           !strstr(name, ".cold");
}

static int compare_entries(const void *left, const void *right) {
    const struct entry *one = left, *other = right;
    return one->address == other->address ? COMPARE(one->size, other->size)
                                          : COMPARE(one->address, other->address);
}

void entries_read(entry_list *entries, const struct image_contents *contents) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(contents->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Sym symbol;
        for (int i = 0; gelf_getsym(data, i, &symbol); i++)
            if (!frame_ranges_find(&contents->ranges, symbol.st_value) &&
                is_entry(&symbol, elf_strptr(contents->elf, header.sh_link, symbol.st_name)))
                VECTOR_PUSH(entries, {symbol.st_value, symbol.st_size});
    }
    VECTOR_SORT(entries, compare_entries);
}

const struct entry *entries_find(const entry_list *entries, uint64_t address) {
    size_t count = VECTOR_COUNT_LEADING(entry, entries, entry->address <= address);
    const struct entry *last = count ? &entries->items[count - 1] : NULL;
    return last && (!last->size || address - last->address < last->size) ? last : NULL;
}
