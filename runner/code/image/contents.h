// What the unwinder and the symbolizer need of an image, read in one go so that its file can be closed.
#ifndef TICKPROF_CODE_IMAGE_CONTENTS_H
#define TICKPROF_CODE_IMAGE_CONTENTS_H

#include "code/image/elf_file.h"
#include "code/image/frame_ranges.h"

#include <elfutils/libdw.h>

struct image_contents {
    // Only these have been read: headers, symbol tables, PLTs and their relocations, and .gnu_debuglink.
    Elf *elf;
    const Elf_Data *packed_symbols;    // .gnu_debugdata, if the file is stripped; or NULL.
    const Elf_Data *go_table;          // .gopclntab, likewise.
    Dwarf_CFI *eh_frame, *debug_frame; // Either may be NULL.
    Dwarf *debug_frame_owner;
    struct frame_ranges ranges, debug_frame_ranges; // The first are those of .eh_frame.
};

// Takes over `elf`, and is done with its descriptor on return.
struct image_contents *image_contents_read(Elf *elf);
void image_contents_free(struct image_contents *contents);

#endif
