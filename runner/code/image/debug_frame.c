#include "code/image/debug_frame.h"

#include "code/image/elf_section.h"

#include <string.h>

enum { MAX_SECTION_BYTES = 256 << 20 };

Elf_Scn *debug_frame_find_section(Elf *elf, GElf_Shdr *header) {
    Elf_Scn *section = elf_section_find(elf, ".debug_frame", header);
    if (!section) section = elf_section_find(elf, ".zdebug_frame", header);
    return section && header->sh_type != SHT_NOBITS && header->sh_size <= MAX_SECTION_BYTES ? section : NULL;
}

// libdw would read and inflate all debug sections, which can be gigabytes. It skips those marked as empty.
static void hide_others(Elf *elf, const Elf_Scn *kept) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (section == kept || !gelf_getshdr(section, &header) ||
            !strstr(elf_section_name(elf, &header), "debug_"))
            continue;
        header.sh_type = SHT_NOBITS;
        gelf_update_shdr(section, &header);
    }
}

void debug_frame_read(struct debug_frame *frame, Elf *elf) {
    GElf_Shdr header;
    GElf_Chdr compression;
    Elf_Scn *section = debug_frame_find_section(elf, &header);
    hide_others(elf, section);
    if (!section || (gelf_getchdr(section, &compression) && compression.ch_size > MAX_SECTION_BYTES)) return;
    frame->owner = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    frame->table = dwarf_getcfi(frame->owner);
    if (frame->table) frame_ranges_read_debug_frame(&frame->ranges, elf, section);
}

void debug_frame_free(struct debug_frame *frame) {
    VECTOR_FREE(&frame->ranges.sorted);
    dwarf_end(frame->owner);
}
