// Hooks that leave no frame, for functions that look at their return address or never return to it.
//
// JUMP_HOOK(NAME) defines `jump_NAME`. That calls `choose_NAME`, an external function of the same file, with
// its first five arguments and its return address, and jumps to the function that this returns.
#ifndef TICKPROF_ARCH_JUMP_HOOK_H
#define TICKPROF_ARCH_JUMP_HOOK_H

#include "common/arch/select.h"

#include ARCH_HEADER(jump_hook)

#endif
