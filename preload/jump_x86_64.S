#include "jump_x86_64.inc"

    JUMP_HOOK dlopen
    JUMP_HOOK dlmopen
    JUMP_HOOK dlsym
    JUMP_HOOK dlvsym
    JUMP_HOOK swapcontext
    JUMP_HOOK setcontext
    JUMP_HOOK __longjmp_chk
    JUMP_HOOK syscall

    .section .note.GNU-stack, "", @progbits
