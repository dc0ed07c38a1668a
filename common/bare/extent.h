// The addresses that a loaded module spans.
#ifndef TICKPROF_COMMON_BARE_EXTENT_H
#define TICKPROF_COMMON_BARE_EXTENT_H

#include "common/bare/range.h"

#include <link.h>

static inline struct range extent_of(const struct dl_phdr_info *module) {
    struct range extent = {UINTPTR_MAX, 0};
    for (size_t index = 0; index < module->dlpi_phnum; index++) {
        const Elf64_Phdr *segment = &module->dlpi_phdr[index];
        if (segment->p_type != PT_LOAD) continue;
        uintptr_t start = module->dlpi_addr + segment->p_vaddr;
        if (start < extent.start) extent.start = start;
        extent.end = start + segment->p_memsz;
    }
    return extent;
}

#endif
