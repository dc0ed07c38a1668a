// An image of one function with given call-frame instructions, for the unit tests and the fuzzer.
#ifndef TICKPROF_TESTS_FORGED_IMAGE_H
#define TICKPROF_TESTS_FORGED_IMAGE_H

#include "base/memory.h"
#include "code/image/image_private.h"

#include <dwarf.h>
#include <stddef.h>
#include <string.h>

enum { FORGED_START = 0x1000, FORGED_END = 0x2000, FORGED_MAX_INSTRUCTION_BYTES = 2048 };

// As compilers write it for x86-64: on entry, the return address is at the top of the stack.
struct __attribute__((packed)) forged_frames {
    uint32_t cie_length, cie_id;
    uint8_t cie[16];
    uint32_t fde_length, cie_pointer;
    uint64_t start, size;
    uint8_t instructions[FORGED_MAX_INSTRUCTION_BYTES];
};

struct forged_file {
    Elf64_Ehdr header;
    Elf64_Shdr sections[3];
    char names[32];
    struct forged_frames frames;
};

static inline void forged_file_fill(struct forged_file *file, bool is_debug_frame,
                                    const uint8_t *instructions, size_t size) {
    size_t used = offsetof(struct forged_frames, instructions) + size;
    *file = (struct forged_file){
        .header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                   .e_type = ET_DYN,
                   .e_machine = EM_X86_64,
                   .e_version = EV_CURRENT,
                   .e_shoff = offsetof(struct forged_file, sections),
                   .e_ehsize = sizeof(Elf64_Ehdr),
                   .e_shentsize = sizeof(Elf64_Shdr),
                   .e_shnum = COUNT_OF(file->sections),
                   .e_shstrndx = 1},
        .sections[1] = {.sh_type = SHT_STRTAB,
                        .sh_offset = offsetof(struct forged_file, names),
                        .sh_size = sizeof file->names},
        .sections[2] = {.sh_name = 1,
                        .sh_type = SHT_PROGBITS,
                        .sh_offset = offsetof(struct forged_file, frames),
                        .sh_size = used},
        .frames = {.cie_length = offsetof(struct forged_frames, fde_length) - sizeof(uint32_t),
                   .cie_id = is_debug_frame ? DW_CIE_ID_32 : 0,
                   // Version 1, no augmentation, factors of 1 and -8, and the return address in column 16.
                   .cie = {1, 0, 1, 0x78, 16, DW_CFA_def_cfa, 7, 8, DW_CFA_offset + 16, 1},
                   .fde_length = (uint32_t)(used - offsetof(struct forged_frames, cie_pointer)),
                   .cie_pointer = is_debug_frame ? 0 : offsetof(struct forged_frames, cie_pointer),
                   .start = FORGED_START,
                   .size = FORGED_END - FORGED_START}};
    snprintf(file->names + 1, sizeof file->names - 1, is_debug_frame ? ".debug_frame" : ".eh_frame");
    memcpy(file->frames.instructions, instructions, size);
}

// The file must outlive the image, which is freed with image_free.
static inline struct image *forged_file_open(struct forged_file *file) {
    elf_version(EV_CURRENT);
    struct image *image = image_create("forged");
    image->contents = image_contents_read(elf_memory((char *)file, sizeof *file));
    return image;
}

#endif
