// The types of ELF relocation that can hold a function's address. Each CPU defines RELOCATION_JUMP_SLOT,
// RELOCATION_GLOB_DAT, RELOCATION_ABSOLUTE and RELOCATION_COPY.
#ifndef TICKPROF_ARCH_RELOCATIONS_H
#define TICKPROF_ARCH_RELOCATIONS_H

#include "common/arch/select.h"

#include ARCH_HEADER(relocations)

#endif
