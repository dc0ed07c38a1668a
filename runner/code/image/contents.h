// What the unwinder and the symbolizer need of an image, read in one go so that its file can be closed.
#ifndef TICKPROF_CODE_IMAGE_CONTENTS_H
#define TICKPROF_CODE_IMAGE_CONTENTS_H

#include "code/image/debug_frame.h"
#include "code/image/elf_file.h"
#include "code/image/go_table.h"

#include <elfutils/libdw.h>

struct image_contents {
    // Only these have been read: headers, symbols and their versions, PLTs and their relocations, and
    // .gnu_debuglink.
    Elf *elf;
    const Elf_Data *packed_symbols; // .gnu_debugdata, if the file is stripped; or NULL.
    struct go_table *go_table;      // Or NULL.
    Dwarf_CFI *eh_frame;            // Or NULL.
    struct frame_ranges ranges;     // Of .eh_frame.
    struct debug_frame debug_frame; // The file's own; see image_debug_frame.
};

// Takes over `elf`, and is done with its descriptor on return.
struct image_contents *image_contents_read(Elf *elf);
void image_contents_free(struct image_contents *contents);

#endif
