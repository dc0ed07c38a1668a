#include "code/symbols/stubs.h"

#include "base/map.h"
#include "code/image/elf_file.h"

#include <string.h>

enum { OPCODE_PUSH = 0x68, OPCODE_JUMP = 0xe9, PREFIX_BND = 0xf2, JUMP_BYTES = 5, PLT_ENTRY_BYTES = 16 };

static const uint8_t endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa};
static const uint8_t jump_through_slot[] = {0xff, 0x25}, push_slot[] = {0xff, 0x35};

// The names of relocations' targets, under both keys by which a PLT entry can refer to one.
#define SLOT_KEY(address) MAP_KEY(0, address)
#define INDEX_KEY(index) MAP_KEY(1, index)

static uint64_t read_displacement(const uint8_t *bytes) {
    int32_t value;
    memcpy(&value, bytes, sizeof value);
    return (uint64_t)(int64_t)value;
}

static const char *target_name(Elf *elf, const GElf_Shdr *relocations, const GElf_Rela *relocation,
                               const struct symbol_table *known) {
    uint64_t type = GELF_R_TYPE(relocation->r_info);
    if (type == R_X86_64_IRELATIVE) {
        const struct symbol *resolver = symbol_table_find(known, (uint64_t)relocation->r_addend);
        return resolver ? resolver->name : NULL;
    }
    if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) return NULL;
    Elf_Scn *symbols = elf_getscn(elf, relocations->sh_link);
    GElf_Shdr header;
    GElf_Sym symbol;
    if (!gelf_getshdr(symbols, &header) ||
        !gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(relocation->r_info), &symbol))
        return NULL;
    return elf_strptr(elf, header.sh_link, symbol.st_name);
}

static void read_targets(struct map *targets, Elf *elf, const struct symbol_table *known) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA || !(header.sh_flags & SHF_ALLOC))
            continue;
        bool is_lazy = strcmp(elf_file_section_name(elf, &header), ".rela.plt") == 0;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Rela relocation;
        for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
            const char *name = target_name(elf, &header, &relocation, known);
            if (!name || !name[0]) continue;
            map_put_pointer(targets, SLOT_KEY(relocation.r_offset), name);
            if (is_lazy) map_put_pointer(targets, INDEX_KEY(i), name);
        }
    }
}

// An entry jumps through a slot of the GOT, or (in the lazy half of a split PLT) pushes a relocation's index.
static const char *entry_target(const struct map *targets, const uint8_t code[PLT_ENTRY_BYTES],
                                uint64_t address) {
    size_t at = memcmp(code, endbr64, sizeof endbr64) == 0 ? sizeof endbr64 : 0;
    if (code[at] == OPCODE_PUSH) return map_get_pointer(targets, INDEX_KEY(read_displacement(code + at + 1)));
    if (code[at] == PREFIX_BND) at++;
    if (memcmp(code + at, jump_through_slot, sizeof jump_through_slot) != 0) return NULL;
    at += sizeof jump_through_slot;
    return map_get_pointer(targets, SLOT_KEY(address + at + sizeof(int32_t) + read_displacement(code + at)));
}

// Linkers often leave the size unstated. A short entry is a jump and a two-byte no-op.
static size_t entry_size(const Elf_Data *data) {
    const uint8_t *code = data->d_buf;
    enum { SHORT_BYTES = 8 };
    bool is_short = data->d_size >= SHORT_BYTES && code[0] != endbr64[0] && code[SHORT_BYTES - 1] == 0x90 &&
                    code[SHORT_BYTES - 2] == 0x66;
    return is_short ? SHORT_BYTES : PLT_ENTRY_BYTES;
}

static void name_plt(struct symbol_table *derived, const struct map *targets, const Elf_Data *data,
                     uint64_t address) {
    if (!data || !data->d_buf) return;
    size_t size = entry_size(data);
    for (size_t offset = 0; offset + size <= data->d_size; offset += size) {
        uint8_t code[PLT_ENTRY_BYTES] = {0};
        memcpy(code, (const uint8_t *)data->d_buf + offset, size);
        uint64_t start = address + offset;
        const char *name = memcmp(code, push_slot, sizeof push_slot) == 0
                               ? "[resolver]"
                               : entry_target(targets, code, start);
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
        const char *name = elf_file_section_name(contents->elf, &header);
        const char *function = strcmp(name, ".init") == 0   ? "_init"
                               : strcmp(name, ".fini") == 0 ? "_fini"
                                                            : NULL;
        if (function)
            VECTOR_PUSH(&derived->symbols,
                        {header.sh_addr, header.sh_addr + header.sh_size, function, .sized = true});
        if (image_section_is_plt(name))
            name_plt(derived, &targets, elf_getdata(section, NULL), header.sh_addr);
    }
    map_free(&targets);
}

void stubs_name_jump_targets(struct symbol_table *derived, const struct symbol_table *known,
                             struct image *image) {
    for (size_t i = 0; i < known->symbols.count; i++) {
        const struct symbol *symbol = &known->symbols.items[i];
        uint8_t jump[JUMP_BYTES];
        if (symbol->end - symbol->start > sizeof endbr64 + sizeof jump ||
            !image_read_code(image, symbol->end - sizeof jump, jump, sizeof jump) || jump[0] != OPCODE_JUMP)
            continue;
        uint64_t target = symbol->end + read_displacement(jump + 1);
        const struct frame_range *range = frame_ranges_find(&image_contents(image)->ranges, target);
        if (range && range->start == target && !symbol_table_find(known, target))
            VECTOR_PUSH(&derived->symbols, {range->start, range->end, symbol->name, .sized = true});
    }
}
