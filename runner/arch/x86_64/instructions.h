// See arch/instructions.h.
#ifndef TICKPROF_ARCH_X86_64_INSTRUCTIONS_H
#define TICKPROF_ARCH_X86_64_INSTRUCTIONS_H

#define ARCH_CAPSTONE_CPU CS_ARCH_X86
#define ARCH_CAPSTONE_MODE CS_MODE_64

enum {
    ARCH_CALL_MAX_BYTES = 7,      // Without prefixes.
    ARCH_CONTEXT_START_BYTES = 7, // endbr64 and one move.
    ARCH_JUMP_BYTES = 5,
    ARCH_JUMP_FUNCTION_MAX_BYTES = 9, // endbr64 and the jump.
    ARCH_PLT_ENTRY_MAX_BYTES = 16,
};

#endif
