// What the unwinder and the symbolizer need of an image, read in one go so that its file can be closed.
#ifndef TICKPROF_CODE_IMAGE_CONTENTS_H
#define TICKPROF_CODE_IMAGE_CONTENTS_H

#include "code/image/elf_file.h"
#include "code/image/frame_ranges.h"
#include "code/image/image.h"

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

// Reads them on first use; they last as long as the cache. NULL while the image has a problem.
const struct image_contents *image_contents(struct image *image);

// Opens the file again for a few bytes, so keep the answer. False where the file has gone or changed.
bool image_read_code(struct image *image, uint64_t address, void *bytes, size_t size);

// These describe the file from which the contents were read.
const struct file_identity *image_identity(const struct image *image);
bool image_has_dwarf(const struct image *image);

// The whole of a file with DWARF, though it may be gone. NULL where it could not be kept; see kept_file.h.
Elf *image_begin_kept(const struct image *image);

// The descriptor that a child needs for either kind of reading, or -1.
int image_held_descriptor(const struct image *image);

// Takes over `elf`, and is done with its descriptor on return.
struct image_contents *image_contents_read(Elf *elf);
void image_contents_free(struct image_contents *contents);

bool image_section_is_plt(const char *name);

#endif
