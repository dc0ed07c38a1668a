// Which ranges of an ELF file libelf will read. Of a file on a server only those are fetched (files/file.h).
#ifndef TICKPROF_CODE_IMAGE_ELF_FETCH_H
#define TICKPROF_CODE_IMAGE_ELF_FETCH_H

#include "os/files/file.h"

#include <libelf.h>

// Starts libelf on the file, with its headers, section names and notes. NULL with errno set: to ENOEXEC where
// it is not an ELF file.
Elf *elf_fetch_headers(struct file *file);

// Adds all that names and unwinding need, as listed in contents.h.
bool elf_fetch_tables(struct file *file, Elf *elf);

#endif
