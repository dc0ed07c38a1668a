// Hooks that leave no frame, for functions that look at their return address or never return to it.
// `jump_NAME` calls `choose_NAME` with its first five arguments and its return address, and jumps to the
// function that this returns.
#include "handler/function_x86_64.inc"

.macro JUMP_HOOK name
FUNCTION jump_\name
    SAVE rax, rdi, rsi, rdx, rcx, r8, r9
    mov 56(%rsp), %r9
    call choose_\name
    mov %rax, %r11
    RESTORE r9, r8, rcx, rdx, rsi, rdi, rax
    jmp *%r11
END_FUNCTION jump_\name
.endm
