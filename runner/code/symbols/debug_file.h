// An ELF file that may say more about a module: its unstripped binary, or a separate debug file.
#ifndef TICKPROF_CODE_SYMBOLS_DEBUG_FILE_H
#define TICKPROF_CODE_SYMBOLS_DEBUG_FILE_H

#include "code/image/elf_file.h"

#include <elfutils/libdw.h>

// Zeroed, it is closed.
struct debug_file {
    Elf *elf;
    struct file file;
    char *path; // NULL for what was kept of a binary.
    struct file_identity identity;
    char build_id[2 * BUILD_ID_MAX_SIZE + 1];
};

// False, with errno set, unless it is a regular file in ELF format. See image/elf_fetch.h before reading more
// than the headers.
bool debug_file_open(struct debug_file *file, const char *path);
void debug_file_close(struct debug_file *file);

// From here on it has only the sections that have been read.
void debug_file_release_descriptor(struct debug_file *file);

// The checksum that .gnu_debuglink has.
uint32_t debug_file_crc(struct debug_file *file);

bool debug_file_has_code(Elf *elf);

// How much memory it takes to inflate the sections that lines and inlined calls need; zero where none is
// compressed.
uint64_t debug_file_inflated_size(Elf *elf);

// Only inflates them, and parses nothing.
bool debug_file_inflate(Elf *elf, struct error *error);

// Inflates what is left. NULL with the cause.
Dwarf *debug_file_begin_dwarf(Elf *elf, struct error *error);

#endif
