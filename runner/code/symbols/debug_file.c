#include "code/symbols/debug_file.h"

#include "base/memory.h"
#include "code/image/elf_fetch.h"
#include "code/image/elf_section.h"

#include <elfutils/libdwelf.h>
#include <lzma.h>
#include <string.h>
#include <sys/param.h>

enum { COMPRESSED_WITH_ZSTD = 2, CHUNK_BYTES = 1 << 16 };

bool debug_file_open(struct debug_file *file, const char *path) {
    *file = (struct debug_file){0};
    if (!file_open(&file->file, path)) return false;
    // Not elf_file_begin: the segments of a debug file may describe contents that it does not have.
    file->elf = elf_fetch_headers(&file->file);
    if (!file->elf) {
        file_close(&file->file);
        return false;
    }
    file->path = memory_copy_string(path);
    file->identity = file->file.status.identity;
    const void *bytes;
    ssize_t size = dwelf_elf_gnu_build_id(file->elf, &bytes);
    struct elf_headers headers = {0};
    if (size > 0) elf_headers_set_build_id(&headers, bytes, (size_t)size);
    memcpy(file->build_id, headers.build_id, sizeof file->build_id);
    return true;
}

void debug_file_close(struct debug_file *file) {
    elf_end(file->elf);
    file_close(&file->file);
    free(file->path);
    *file = (struct debug_file){0};
}

void debug_file_release_descriptor(struct debug_file *file) {
    elf_cntl(file->elf, ELF_C_FDDONE);
    file_close(&file->file);
}

uint32_t debug_file_crc(struct debug_file *file) {
    uint8_t chunk[CHUNK_BYTES];
    uint32_t crc = 0;
    ssize_t size;
    for (uint64_t offset = 0; offset < file->identity.size; offset += (uint64_t)size) {
        size = file_read(&file->file, chunk, sizeof chunk, offset);
        if (size <= 0) break;
        crc = lzma_crc32(chunk, (size_t)size, crc);
    }
    return crc;
}

bool debug_file_has_code(Elf *elf) {
    GElf_Shdr header;
    return elf_section_find(elf, ".text", &header) && header.sh_type == SHT_PROGBITS;
}

static bool is_needless(const char *name) {
    static const char *const kinds[] = {"debug_loc",     "debug_mac",   "debug_pub",  "debug_gnu_pub",
                                        "debug_aranges", "debug_frame", "debug_names"};
    for (size_t index = 0; index < COUNT_OF(kinds); index++)
        if (strstr(name, kinds[index])) return true;
    return false;
}

uint64_t debug_file_inflated_size(Elf *elf) {
    uint64_t size = 0;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        GElf_Chdr compression;
        if (gelf_getshdr(section, &header) && !is_needless(elf_section_name(elf, &header)) &&
            gelf_getchdr(section, &compression))
            size += MIN(compression.ch_size, UINT32_MAX);
    }
    return size;
}

bool debug_file_inflate(Elf *elf, struct error *error) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        GElf_Chdr compression;
        if (!gelf_getshdr(section, &header)) continue;
        const char *name = elf_section_name(elf, &header);
        if (is_needless(name)) { // libdw skips a section that is marked as empty.
            header.sh_type = SHT_NOBITS;
            gelf_update_shdr(section, &header);
        } else if (gelf_getchdr(section, &compression) && elf_compress(section, 0, 0) < 0) {
            if (compression.ch_type == COMPRESSED_WITH_ZSTD)
                error_set(error, "its debug sections are compressed with zstd, which this libdw cannot read; "
                                 "use zlib, or `objcopy --decompress-debug-sections`");
            else
                error_set(error, "its section %s is damaged: %s", name, elf_errmsg(-1));
            return false;
        }
    }
    return true;
}

Dwarf *debug_file_begin_dwarf(Elf *elf, struct error *error) {
    if (!debug_file_inflate(elf, error)) return NULL;
    Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    if (!dwarf) error_set(error, "its debug information is damaged: %s", dwarf_errmsg(-1));
    return dwarf;
}
