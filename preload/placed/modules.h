// The code in the process. The runner announces what is there at the start, and the hooks what comes and goes
// later.
#ifndef TICKPROF_PLACED_MODULES_H
#define TICKPROF_PLACED_MODULES_H

#include "arch/site_stub.h"

#include <link.h>

// Describes a loaded ELF file from its header. False where that cannot be read.
bool placed_modules_describe(uintptr_t header, struct dl_phdr_info *module);

// For the start, with the placement's modules.
void placed_modules_start(void);

// The hooks of an mmap that makes code or maps a data file, of any other to a fixed address, of mremap and of
// munmap.
site_handler placed_modules_on_map, placed_modules_on_replace, placed_modules_on_remap,
    placed_modules_on_unmap;

#endif
