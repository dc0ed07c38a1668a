#include "code/image/elf_section.h"

#include <string.h>

const char *elf_section_name(Elf *elf, const GElf_Shdr *header) {
    size_t names;
    const char *name = elf_getshdrstrndx(elf, &names) == 0 ? elf_strptr(elf, names, header->sh_name) : NULL;
    return name ? name : "";
}

Elf_Scn *elf_section_find(Elf *elf, const char *name, GElf_Shdr *header) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, header) && strcmp(elf_section_name(elf, header), name) == 0) return section;
    return NULL;
}

bool elf_section_is_plt(const char *name) {
    return strncmp(name, ".plt", strlen(".plt")) == 0 || strcmp(name, ".iplt") == 0;
}
