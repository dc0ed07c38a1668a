#include "code/symbols/stubs.h"

#include "arch/abi.h"
#include "arch/instructions.h"
#include "base/map.h"
#include "code/image/elf_section.h"

#include <string.h>

static const char *target_name(Elf *elf, const GElf_Shdr *relocations, const GElf_Rela *relocation,
                               const struct symbol_table *known) {
    uint64_t type = GELF_R_TYPE(relocation->r_info);
    if (type == ARCH_RELOCATION_IRELATIVE) {
        const struct symbol *resolver = symbol_table_find(known, (uint64_t)relocation->r_addend);
        return resolver ? resolver->name : NULL;
    }
    if (type != ARCH_RELOCATION_JUMP_SLOT && type != ARCH_RELOCATION_GLOBAL_DATA) return NULL;
    Elf_Scn *symbols = elf_getscn(elf, relocations->sh_link);
    GElf_Shdr header;
    GElf_Sym symbol;
    if (!gelf_getshdr(symbols, &header) ||
        !gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(relocation->r_info), &symbol))
        return NULL;
    return elf_strptr(elf, header.sh_link, symbol.st_name);
}

// Maps each relocation's target name under both keys by which a plt_entry can refer to it.
static void read_targets(struct map *targets, Elf *elf, const struct symbol_table *known) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA || !(header.sh_flags & SHF_ALLOC))
            continue;
        bool is_lazy = strcmp(elf_section_name(elf, &header), ".rela.plt") == 0;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Rela relocation;
        for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
            const char *name = target_name(elf, &header, &relocation, known);
            if (!name || !name[0]) continue;
            map_put_pointer(targets, MAP_KEY(PLT_BY_SLOT, relocation.r_offset), name);
            if (is_lazy) map_put_pointer(targets, MAP_KEY(PLT_BY_INDEX, i), name);
        }
    }
}

static void name_plt(struct symbol_table *derived, const struct map *targets, const Elf_Data *data,
                     uint64_t address) {
    if (!data || !data->d_buf) return;
    size_t size = instructions_plt_entry_size(data->d_buf, data->d_size);
    for (size_t offset = 0; offset + size <= data->d_size; offset += size) {
        uint8_t code[ARCH_PLT_ENTRY_MAX_BYTES] = {0};
        memcpy(code, (const uint8_t *)data->d_buf + offset, size);
        uint64_t start = address + offset;
        struct plt_entry entry = instructions_decode_plt_entry(code, start);
        const char *name = entry.kind == PLT_RESOLVER
                               ? "[resolver]"
                               : map_get_pointer(targets, MAP_KEY(entry.kind, entry.target));
        if (name)
            VECTOR_PUSH(&derived->symbols, {start, start + size, name, .sized = true, .is_plt_stub = true});
    }
}

void stubs_name_sections(struct symbol_table *derived, const struct symbol_table *known,
                         const struct image_contents *contents) {
    struct map targets = {0};
    read_targets(&targets, contents->elf, known);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(contents->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR)) continue;
        const char *name = elf_section_name(contents->elf, &header);
        const char *function = strcmp(name, ".init") == 0   ? "_init"
                               : strcmp(name, ".fini") == 0 ? "_fini"
                                                            : NULL;
        if (function)
            VECTOR_PUSH(&derived->symbols,
                        {header.sh_addr, header.sh_addr + header.sh_size, function, .sized = true});
        if (elf_section_is_plt(name)) name_plt(derived, &targets, elf_getdata(section, NULL), header.sh_addr);
    }
    map_free(&targets);
}

void stubs_name_jump_targets(struct symbol_table *derived, const struct symbol_table *known,
                             struct image *image) {
    for (size_t i = 0; i < known->symbols.count; i++) {
        const struct symbol *symbol = &known->symbols.items[i];
        uint8_t jump[ARCH_JUMP_BYTES];
        uint64_t target;
        if (symbol->end - symbol->start > ARCH_JUMP_FUNCTION_MAX_BYTES ||
            !image_read_code(image, symbol->end - sizeof jump, jump, sizeof jump) ||
            !instructions_find_jump_target(jump, symbol->end, &target))
            continue;
        const struct frame_range *range = frame_ranges_find(&image_contents(image)->ranges, target);
        if (range && range->start == target && !symbol_table_find(known, target))
            VECTOR_PUSH(&derived->symbols, {range->start, range->end, symbol->name, .sized = true});
    }
}
