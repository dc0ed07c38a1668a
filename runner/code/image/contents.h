// What the unwinder and the symbolizer need of an image, read in one go so that its file can be closed.
#ifndef TICKPROF_CODE_IMAGE_CONTENTS_H
#define TICKPROF_CODE_IMAGE_CONTENTS_H

#include "code/image/elf_file.h"
#include "code/image/frame_ranges.h"

#include <elfutils/libdw.h>

struct image_contents {
    Elf *elf; // Has the headers, symbol tables, PLT sections, their relocations and .gnu_debuglink; no other
              // data.
    const Elf_Data *packed_symbols,
        *go_table;                     // .gnu_debugdata and .gopclntab, if the file is stripped; or NULL.
    Dwarf_CFI *eh_frame, *debug_frame; // Either may be NULL.
    Dwarf *debug_frame_owner;
    struct frame_ranges ranges;
};

// Takes over `elf`, and is done with its descriptor on return.
struct image_contents *image_contents_read(Elf *elf);
void image_contents_free(struct image_contents *contents);

#endif
