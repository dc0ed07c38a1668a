#include "code/image/contents.h"

#include "base/memory.h"
#include "code/image/elf_file.h"
#include "code/image/elf_section.h"

// libelf keeps the data of each section that has been asked for.
static void read_symbol_sections(Elf *elf) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header)) continue;
        bool is_symbols = header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM;
        bool is_relocations = header.sh_type == SHT_RELA && (header.sh_flags & SHF_ALLOC);
        if (is_symbols) elf_strptr(elf, header.sh_link, 0);
        if (elf_section_is_plt(elf_section_name(elf, &header)) || is_symbols || is_relocations ||
            header.sh_type == SHT_GNU_versym)
            elf_getdata(section, NULL);
    }
}

static const Elf_Data *read_section(Elf *elf, const char *name) {
    GElf_Shdr header;
    const Elf_Data *data = elf_getdata(elf_section_find(elf, name, &header), NULL);
    return data && data->d_buf ? data : NULL;
}

static void read_remains_of_symbols(struct image_contents *contents) {
    read_section(contents->elf, ".gnu_debuglink");
    if (elf_file_has_symbols(contents->elf)) return;
    contents->packed_symbols = read_section(contents->elf, ".gnu_debugdata");
}

struct image_contents *image_contents_read(Elf *elf) {
    struct image_contents *contents = memory_zeroed(1, sizeof *contents);
    contents->elf = elf;
    read_symbol_sections(elf);
    read_remains_of_symbols(contents);
    frame_ranges_read_eh_frame(&contents->ranges, elf);
    // Otherwise libdw would read the whole file, and libelf would lose the sections that it has read so far.
    GElf_Shdr header;
    if (!elf_nextscn(elf, NULL) || elf_section_find(elf, ".eh_frame", &header))
        contents->eh_frame = dwarf_getcfi_elf(elf);
    contents->go_table = go_table_read(elf);
    debug_frame_read(&contents->debug_frame, elf);
    elf_cntl(elf, ELF_C_FDDONE);
    return contents;
}

void image_contents_free(struct image_contents *contents) {
    if (!contents) return;
    VECTOR_FREE(&contents->ranges.sorted);
    free(contents->go_table);
    dwarf_cfi_end(contents->eh_frame);
    debug_frame_free(&contents->debug_frame);
    elf_end(contents->elf);
    free(contents);
}
