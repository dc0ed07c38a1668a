// An ELF file's sections, by name.
#ifndef TICKPROF_CODE_IMAGE_ELF_SECTION_H
#define TICKPROF_CODE_IMAGE_ELF_SECTION_H

#include <gelf.h>
#include <stdbool.h>

// Empty where the section has no name.
const char *elf_section_name(Elf *elf, const GElf_Shdr *header);

// NULL where there is none.
Elf_Scn *elf_section_find(Elf *elf, const char *name, GElf_Shdr *header);

bool elf_section_is_plt(const char *name);

#endif
