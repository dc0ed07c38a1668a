#include "code/image/elf_fetch.h"

#include "arch/abi.h"
#include "code/image/elf_section.h"
#include "code/image/go_table.h"

#include <link.h>
#include <string.h>
#include <unistd.h>

enum { HEAD_BYTES = 4096 }; // Usually has the program headers and the notes.

static bool fetch(struct file *file, uint64_t offset, uint64_t size) {
    return (offset <= HEAD_BYTES && size <= HEAD_BYTES - offset) || file_fetch(file, offset, size);
}

// libelf counts the sections at once, and where they are very many their number is in the first header.
static bool fetch_header_tables(struct file *file) {
    ElfW(Ehdr) header = {0};
    if (!file_fetch(file, 0, HEAD_BYTES) || pread(file_descriptor(file), &header, sizeof header, 0) < 0)
        return false;
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ARCH_ELF_CLASS)
        return true;
    uint64_t sections_size = header.e_shnum ? header.e_shnum * sizeof(ElfW(Shdr)) : UINT64_MAX;
    return fetch(file, header.e_phoff, header.e_phnum * sizeof(ElfW(Phdr))) &&
           (!header.e_shoff || fetch(file, header.e_shoff, sections_size));
}

static bool fetch_section(struct file *file, const GElf_Shdr *header) {
    return header->sh_type == SHT_NOBITS || fetch(file, header->sh_offset, header->sh_size);
}

static bool fetch_names_and_notes(struct file *file, Elf *elf) {
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && (header.sh_type == SHT_NOTE || elf_ndxscn(section) == names) &&
            !fetch_section(file, &header))
            return false;
    }
    GElf_Phdr segment;
    for (int index = 0; gelf_getphdr(elf, index, &segment); index++)
        if (segment.p_type == PT_NOTE && !fetch(file, segment.p_offset, segment.p_filesz)) return false;
    return true;
}

Elf *elf_fetch_headers(struct file *file) {
    int descriptor = file_descriptor(file);
    if (descriptor < 0 || (file_needs_fetching(file) && !fetch_header_tables(file))) return NULL;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ, NULL);
    bool is_elf = elf_kind(elf) == ELF_K_ELF;
    if (is_elf && (!file_needs_fetching(file) || fetch_names_and_notes(file, elf))) return elf;
    int cause = is_elf ? errno : ENOEXEC;
    elf_end(elf);
    errno = cause;
    return NULL;
}

static bool is_table(Elf *elf, const GElf_Shdr *header) {
    const char *name = elf_section_name(elf, header);
    return header->sh_type == SHT_SYMTAB || header->sh_type == SHT_DYNSYM || header->sh_type == SHT_STRTAB ||
           (header->sh_type == SHT_RELA && (header->sh_flags & SHF_ALLOC)) || elf_section_is_plt(name) ||
           strstr(name, "_frame") || strstr(name, ".gnu_debug") || go_table_needs_section(elf, name);
}

bool elf_fetch_tables(struct file *file, Elf *elf) {
    if (!file_needs_fetching(file)) return true;
    if (!elf_nextscn(elf, NULL)) return file_fetch(file, 0, UINT64_MAX); // Nothing says where they end.
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && is_table(elf, &header) && !fetch_section(file, &header))
            return false;
    }
    return true;
}
