#include "code/image/exports.h"

#include "code/image/contents.h"
#include "code/image/elf_section.h"

#include <string.h>

enum { VERSION_IS_HIDDEN = 0x8000 };

uint64_t image_find_export(struct image *image, const char *name) {
    const struct image_contents *contents = image_contents(image);
    if (!contents) return 0;
    GElf_Shdr header;
    Elf_Data *versions = elf_getdata(elf_section_find(contents->elf, ".gnu.version", &header), NULL);
    Elf_Data *symbols = elf_getdata(elf_section_find(contents->elf, ".dynsym", &header), NULL);
    GElf_Sym symbol;
    for (int index = 0; gelf_getsym(symbols, index, &symbol); index++) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) continue;
        const char *found = elf_strptr(contents->elf, header.sh_link, symbol.st_name);
        GElf_Versym version;
        bool is_old = gelf_getversym(versions, index, &version) && version & VERSION_IS_HIDDEN;
        if (found && !is_old && strcmp(found, name) == 0) return symbol.st_value;
    }
    return 0;
}
