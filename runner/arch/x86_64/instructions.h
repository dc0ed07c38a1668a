// See arch/instructions.h.
#ifndef TICKPROF_ARCH_X86_64_INSTRUCTIONS_H
#define TICKPROF_ARCH_X86_64_INSTRUCTIONS_H

enum {
    ARCH_CALL_MAX_BYTES = 7,      // Without prefixes.
    ARCH_CONTEXT_START_BYTES = 7, // endbr64 and one move.
    ARCH_JUMP_BYTES = 5,
    ARCH_JUMP_FUNCTION_MAX_BYTES = 9, // endbr64 and the jump.
    ARCH_MUSL_ENTRY_BYTES = 22,
    ARCH_MUSL_THREAD_ENTRY_BYTES = 15,
    ARCH_SIGNAL_RETURN_BYTES = 9,
    ARCH_PLT_ENTRY_MAX_BYTES = 16,
};

#endif
