// The indexes of a sample's registers by their names, for code that is itself particular to x86-64.
#ifndef TICKPROF_ARCH_X86_64_REGISTERS_H
#define TICKPROF_ARCH_X86_64_REGISTERS_H

#include "common/arch/cpu.h"

enum {
    REGISTER_RAX = 0,
    REGISTER_RDX = 1,
    REGISTER_RBP = ARCH_REGISTER_FP,
    REGISTER_RSP = ARCH_REGISTER_SP,
    REGISTER_PC = ARCH_REGISTER_PC,
};

#endif
