// The extent of each function that .eh_frame describes. It survives stripping, unlike the symbol table.
#ifndef TICKPROF_CODE_IMAGE_FRAME_RANGES_H
#define TICKPROF_CODE_IMAGE_FRAME_RANGES_H

#include "base/vector.h"

#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>

struct frame_range {
    uint64_t start, end;
    bool is_signal_frame; // The code that a signal handler returns to.
};

struct frame_ranges {
    VECTOR(struct frame_range) sorted;
};

void frame_ranges_read(struct frame_ranges *ranges, Elf *elf);
void frame_ranges_sort(struct frame_ranges *ranges);

// NULL where no range holds the address.
const struct frame_range *frame_ranges_find(const struct frame_ranges *ranges, uint64_t address);

// From the end of the last range that starts at or before `address` (or 0) to the next start (or UINT64_MAX).
struct frame_range frame_ranges_gap(const struct frame_ranges *ranges, uint64_t address);

#endif
