// The extent of each function that .eh_frame or .debug_frame describes. .eh_frame survives stripping, unlike
// the symbol table.
#ifndef TICKPROF_CODE_IMAGE_FRAME_RANGES_H
#define TICKPROF_CODE_IMAGE_FRAME_RANGES_H

#include "base/vector.h"

#include <elfutils/libdw.h>
#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>

struct frame_range {
    uint64_t start, end;
    bool is_signal_frame;  // The code that a signal handler returns to.
    uint32_t entry_offset; // Of its FDE in the section.
};

struct frame_ranges {
    VECTOR(struct frame_range) sorted;
    Elf *elf;
    Elf_Data *section;
    bool is_debug_frame;
};

// A function's call-frame information: its CIE, and what follows the two addresses in its FDE.
struct frame_entry {
    uint64_t start, end;
    Dwarf_CIE common;
    const uint8_t *body, *body_end;
};

void frame_ranges_read_eh_frame(struct frame_ranges *ranges, Elf *elf);
void frame_ranges_read_debug_frame(struct frame_ranges *ranges, Elf *elf, Elf_Scn *inflated_section);
void frame_ranges_sort(struct frame_ranges *ranges);

// NULL where no range holds the address.
const struct frame_range *frame_ranges_find(const struct frame_ranges *ranges, uint64_t address);

// For ranges that were read from a section. The result points into that. False where none holds the address.
bool frame_ranges_find_entry(const struct frame_ranges *ranges, uint64_t address, struct frame_entry *entry);

// From the end of the last range that starts at or before `address` (or 0) to the next start (or UINT64_MAX).
struct frame_range frame_ranges_gap(const struct frame_ranges *ranges, uint64_t address);

#endif
