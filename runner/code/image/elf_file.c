#include "code/image/elf_file.h"

#include "arch/abi.h"
#include "base/memory.h"
#include "code/image/elf_fetch.h"
#include "code/image/elf_section.h"

#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/param.h>

bool elf_file_fail(struct error *error) {
    int cause = errno;
    if (cause == FILE_STALLED)
        error_set(error, FILE_STALLED_TEXT);
    else if (cause == FILE_NOT_REGULAR)
        error_set(error, "not a regular file");
    else
        error_set(error, "cannot open the file: %m");
    errno = cause;
    return false;
}

void elf_headers_set_build_id(struct elf_headers *headers, const uint8_t *bytes, size_t size) {
    if (size > BUILD_ID_MAX_SIZE) size = BUILD_ID_MAX_SIZE;
    for (size_t i = 0; i < size; i++) snprintf(headers->build_id + 2 * i, 3, "%02x", bytes[i]);
    headers->build_id[2 * size] = '\0';
}

void elf_headers_free(struct elf_headers *headers) { VECTOR_FREE(&headers->code_segments); }

static void read_notes(Elf *elf, const GElf_Phdr *segment, Elf_Type type, struct elf_headers *headers) {
    Elf_Data *notes = elf_getdata_rawchunk(elf, (int64_t)segment->p_offset, segment->p_filesz, type);
    GElf_Nhdr note;
    size_t offset = 0, name, contents;
    while (notes && !headers->build_id[0] &&
           (offset = gelf_getnote(notes, offset, &note, &name, &contents))) {
        const uint8_t *bytes = notes->d_buf;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU &&
            memcmp(bytes + name, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0)
            elf_headers_set_build_id(headers, bytes + contents, note.n_descsz);
    }
}

// Goes by segments, not sections, because that is what a process sees of itself. mold 2 puts notes that are
// padded to four bytes into a segment that is aligned to eight.
static void read_build_id(Elf *elf, const GElf_Phdr *segment, struct elf_headers *headers) {
    if (segment->p_align == 8) read_notes(elf, segment, ELF_T_NHDR8, headers);
    if (!headers->build_id[0]) read_notes(elf, segment, ELF_T_NHDR, headers);
}

static bool fits(uint64_t offset, uint64_t size, uint64_t file_size) {
    return size == 0 || (offset <= file_size && size <= file_size - offset);
}

static void measure(const GElf_Phdr *segment, struct elf_headers *headers) {
    if (segment->p_type == PT_LOAD) {
        headers->start = headers->end ? MIN(headers->start, segment->p_vaddr) : segment->p_vaddr;
        headers->end = MAX(headers->end, segment->p_vaddr + segment->p_memsz);
    } else if (segment->p_type == PT_TLS) {
        uint64_t padding = -(segment->p_vaddr + segment->p_memsz) & (MAX(segment->p_align, 1) - 1);
        headers->thread_bytes = segment->p_memsz + padding;
    }
}

static bool read_headers(Elf *elf, uint64_t size, struct elf_headers *headers, struct error *error) {
    GElf_Ehdr file;
    if (!elf || !gelf_getehdr(elf, &file)) return error_set(error, "not an ELF file");
    if (file.e_machine != ARCH_ELF_MACHINE || file.e_ident[EI_CLASS] != ARCH_ELF_CLASS)
        return error_set(error, "not " ARCH_DISPLAY_NAME " code");
    bool whole = fits(file.e_shoff, file.e_shnum * sizeof(ElfW(Shdr)), size);
    for (int i = 0; whole && i < file.e_phnum; i++) {
        GElf_Phdr segment;
        whole = gelf_getphdr(elf, i, &segment) && fits(segment.p_offset, segment.p_filesz, size);
        if (whole) measure(&segment, headers);
        if (whole && segment.p_type == PT_NOTE) read_build_id(elf, &segment, headers);
        if (whole && segment.p_type == PT_LOAD && (segment.p_flags & PF_X))
            VECTOR_PUSH(&headers->code_segments, segment);
    }
    return whole || error_set(error, "the file is truncated or damaged");
}

static Elf *checked(Elf *elf, uint64_t size, struct elf_headers *headers, struct error *error) {
    *headers = (struct elf_headers){0};
    if (read_headers(elf, size, headers, error)) return elf;
    elf_end(elf);
    errno = ENOEXEC;
    return NULL;
}

Elf *elf_file_begin(struct file *file, struct elf_headers *headers, struct error *error) {
    Elf *elf = elf_fetch_headers(file);
    if (elf || errno == ENOEXEC) return checked(elf, file->status.identity.size, headers, error);
    *headers = (struct elf_headers){0};
    elf_file_fail(error);
    return NULL;
}

Elf *elf_file_begin_vdso(struct elf_headers *headers, struct error *error) {
    static char *copy; // libelf expects memory that it may write to.
    elf_version(EV_CURRENT);
    const ElfW(Ehdr) *file = (ElfW(Ehdr) *)getauxval(AT_SYSINFO_EHDR);
    size_t size = file ? file->e_shoff + file->e_shnum * sizeof(ElfW(Shdr)) : 0;
    if (file && !copy) copy = memory_copy(file, size);
    return checked(elf_memory(copy, size), size, headers, error);
}

static bool has_contents(Elf *elf, const char *name) {
    GElf_Shdr header;
    return elf_section_find(elf, name, &header) && header.sh_type != SHT_NOBITS;
}

bool elf_file_has_symbols(Elf *elf) { return has_contents(elf, ".symtab"); }
bool elf_file_has_dwarf(Elf *elf) {
    return has_contents(elf, ".debug_info") || has_contents(elf, ".zdebug_info");
}
