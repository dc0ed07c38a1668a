// What the sampler reads from generated code itself. `code` has at least JAVA_PATTERN_SIZE bytes.
//
// java_barrier_field(code): for the start of the return barrier, the offset of the thread's field that holds
// its continuation's entry. Otherwise zero.
//
// java_moves_stack(code, &dropped): whether it moves the stack pointer by a constant. `dropped` is what it
// takes off the stack, unless that is the frame itself.
#ifndef TICKPROF_RUNTIMES_JAVA_COMPANION_ARCH_INSTRUCTIONS_H
#define TICKPROF_RUNTIMES_JAVA_COMPANION_ARCH_INSTRUCTIONS_H

#include "common/arch/select.h"

#include ARCH_HEADER(instructions)

#endif
