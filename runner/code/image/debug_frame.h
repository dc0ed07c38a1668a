// The unwind data in .debug_frame, of a binary or of its separate debug file.
#ifndef TICKPROF_CODE_IMAGE_DEBUG_FRAME_H
#define TICKPROF_CODE_IMAGE_DEBUG_FRAME_H

#include "code/image/frame_ranges.h"

#include <gelf.h>

// Zeroed, it is empty.
struct debug_frame {
    Dwarf *owner;
    Dwarf_CFI *table;
    struct frame_ranges ranges;
};

// NULL where there is none, or it would take too long to read.
Elf_Scn *debug_frame_find_section(Elf *elf, GElf_Shdr *header);

// Reads no other section, and leaves the other debug sections marked as empty. `elf` must outlive the result.
void debug_frame_read(struct debug_frame *frame, Elf *elf);
void debug_frame_free(struct debug_frame *frame);

#endif
