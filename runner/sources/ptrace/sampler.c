#include "sources/ptrace/sampler.h"

#include "base/map.h"
#include "base/memory.h"
#include "common/bare/range.h"

#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>

enum { MAX_BYTES = 64 << 20 };

// GNU ld makes one segment of code and constants, and one of variables. lld and mold make more of each.
static bool measure_segments(struct sampler *sampler, Elf *elf) {
    GElf_Phdr segment;
    uint64_t end = 0;
    for (int index = 0; gelf_getphdr(elf, index, &segment); index++) {
        if (segment.p_type != PT_LOAD) continue;
        bool is_data = segment.p_flags & PF_W;
        if (segment.p_vaddr < end || segment.p_vaddr > MAX_BYTES || segment.p_memsz > MAX_BYTES ||
            segment.p_filesz > segment.p_memsz || (!end && segment.p_vaddr) ||
            (sampler->code_size && !is_data))
            return false;
        if (is_data && !sampler->code_size) {
            sampler->code_size = page_start(segment.p_vaddr);
            if (!end || sampler->code_size < end) return false;
        }
        sampler->size = segment.p_vaddr + segment.p_filesz;
        end = segment.p_vaddr + segment.p_memsz;
    }
    sampler->whole_size = page_end(end);
    return sampler->code_size;
}

static bool read_segments(struct sampler *sampler, Elf *elf, int descriptor) {
    if (!measure_segments(sampler, elf)) return false;
    sampler->bytes = memory_zeroed(sampler->size, 1);
    GElf_Phdr segment;
    for (int index = 0; gelf_getphdr(elf, index, &segment); index++)
        if (segment.p_type == PT_LOAD && pread(descriptor, sampler->bytes + segment.p_vaddr, segment.p_filesz,
                                               (off_t)segment.p_offset) != (ssize_t)segment.p_filesz)
            return false;
    return true;
}

// The library needs no symbol, so each relocation adds the address. False also for a file that is cut short,
// whose section table is missing.
static bool read_relocations(struct sampler *sampler, Elf *elf) {
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        Elf_Data *data =
            gelf_getshdr(section, &header) && header.sh_type == SHT_RELA ? elf_getdata(section, NULL) : NULL;
        GElf_Rela relocation;
        for (int index = 0; data && gelf_getrela(data, index, &relocation); index++) {
            if (GELF_R_SYM(relocation.r_info) || relocation.r_offset > sampler->size - sizeof(uint64_t))
                return false;
            memcpy(sampler->bytes + relocation.r_offset, &relocation.r_addend, sizeof(uint64_t));
            VECTOR_PUSH(&sampler->pointers, relocation.r_offset);
        }
    }
    return sampler->pointers.count;
}

static bool read_header(struct sampler *sampler, Elf *elf) {
    GElf_Ehdr file;
    struct wire_placed_header *header = &sampler->header;
    if (!gelf_getehdr(elf, &file) || file.e_entry + sizeof *header > sampler->code_size) return false;
    sampler->header_offset = file.e_entry;
    memcpy(header, sampler->bytes + file.e_entry, sizeof *header);
    header->identity = map_key_of_bytes(0, sampler->bytes, sampler->size).first;
    memcpy(sampler->bytes + file.e_entry, header, sizeof *header);
    int64_t *const offsets[] = {&header->placement, &header->threads, &header->visits, &header->visit_code,
                                &header->pool};
    for (size_t index = 0; index < COUNT_OF(offsets); index++) *offsets[index] += (int64_t)file.e_entry;
    return true;
}

struct sampler *sampler_load(const char *path, struct error *error) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        error_set(error, "cannot read %s: %m. Is tickprof installed whole?", path);
        return NULL;
    }
    struct sampler *sampler = memory_zeroed(1, sizeof *sampler);
    sampler->path = memory_copy_string(path);
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ, NULL);
    bool is_whole = elf && read_segments(sampler, elf, descriptor) && read_relocations(sampler, elf) &&
                    read_header(sampler, elf);
    elf_end(elf);
    close(descriptor);
    if (is_whole) return sampler;
    error_set(error, "%s is damaged. Install tickprof again", path);
    sampler_free(sampler);
    return NULL;
}

void sampler_free(struct sampler *sampler) {
    if (!sampler) return;
    free(sampler->path);
    free(sampler->bytes);
    VECTOR_FREE(&sampler->pointers);
    free(sampler);
}

uint8_t *sampler_relocate(const struct sampler *sampler, uint64_t address) {
    uint8_t *bytes = memory_copy(sampler->bytes, sampler->size);
    VECTOR_EACH (offset, &sampler->pointers) {
        uint64_t word;
        memcpy(&word, bytes + *offset, sizeof word);
        word += address;
        memcpy(bytes + *offset, &word, sizeof word);
    }
    return bytes;
}
