// An open ELF file and what its headers say. It is read, never mapped: a mapped file that someone truncates
// would kill the runner with SIGBUS.
#ifndef TICKPROF_CODE_IMAGE_ELF_FILE_H
#define TICKPROF_CODE_IMAGE_ELF_FILE_H

#include "base/error.h"
#include "base/vector.h"
#include "os/files/file.h"

#include <gelf.h>
#include <stdint.h>

enum { BUILD_ID_MAX_SIZE = 64 }; // Of a longer one, only this much counts.

struct elf_headers {
    char build_id[2 * BUILD_ID_MAX_SIZE + 1];
    VECTOR(GElf_Phdr) code_segments;
    uint64_t start, end;   // Of all that is loaded, with .bss.
    uint64_t thread_bytes; // Of its thread-local variables, padded to their alignment.
};

// Each returns NULL unless it finds a whole ELF file for this CPU. The caller frees `headers` either way.
// See elf_fetch.h before reading more than the headers.
Elf *elf_file_begin(struct file *file, struct elf_headers *headers, struct error *error);
Elf *elf_file_begin_vdso(struct elf_headers *headers, struct error *error);

// Sets the error after a failed call in os/files/file.h, and keeps errno. Always false.
bool elf_file_fail(struct error *error);

void elf_headers_set_build_id(struct elf_headers *headers, const uint8_t *bytes, size_t size);
void elf_headers_free(struct elf_headers *headers);

bool elf_file_has_symbols(Elf *elf); // A full table, as opposed to .dynsym.
bool elf_file_has_dwarf(Elf *elf);

#endif
