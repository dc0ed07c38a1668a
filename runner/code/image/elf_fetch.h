// Fetches the parts of an ELF file that libelf will read. A file on a network or FUSE mount is read through a
// local copy, which has only what was fetched (os/files/file.h).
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
