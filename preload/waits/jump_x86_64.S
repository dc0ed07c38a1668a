#include "jump_x86_64.inc"

    JUMP_HOOK syscall

    .section .note.GNU-stack, "", @progbits
