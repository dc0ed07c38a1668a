// Reads the dynamic section of an ELF file, in pieces that suit a small stack.
#ifndef TICKPROF_COMMON_LAUNCH_DYNAMIC_H
#define TICKPROF_COMMON_LAUNCH_DYNAMIC_H

#include "common/launch/head.h"

struct dynamic {
    const struct head *file;
    uint64_t offset, strings_offset;
    size_t count; // Of entries. Zero where the file has no such section.
    size_t piece_start, piece_count;
    Elf64_Dyn piece[40]; // Most sections fit.
};

// False where the section is damaged.
bool dynamic_open(struct dynamic *dynamic, const struct head *file);

// DT_NULL where it cannot be read.
Elf64_Dyn dynamic_entry(struct dynamic *dynamic, size_t index);

// The string of an entry such as DT_NEEDED. False, and empty, where it does not fit.
bool dynamic_read_string(const struct dynamic *dynamic, Elf64_Dyn entry, char *to, size_t room);

#endif
