// Copies and fills memory without libc. Each CPU defines arch_copy(to, from, size), which returns the end of
// the copy, and arch_fill(to, value, size).
#ifndef TICKPROF_COMMON_ARCH_BYTES_H
#define TICKPROF_COMMON_ARCH_BYTES_H

#include "common/arch/select.h"

#include ARCH_HEADER(bytes)

#endif
