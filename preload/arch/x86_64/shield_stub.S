// See arch/shield_stub.h.
#include "arch/thunk_code.h"
#include "arch/x86_64/function.inc"

#include <sys/syscall.h>

VARIABLE shield_stub_personality, 8

// During the call the stack holds a shield_frame, whose `result` is until then the seventh argument.
FUNCTION shield_stub
    PERSONALITY shield_stub_personality
    SAVE r11, r9, r8, rcx, rdx, rsi, rdi
    mov %r11, %rdi
    mov %rsp, %rsi
    call *THUNK_BEFORE(%r11)
    RESTORE rdi, rsi, rdx, rcx, r8, r9
    SAVE rax
    mov 24(%rsp), %rax
    SAVE rax
    mov 16(%rsp), %r11
    xor %eax, %eax
    call *THUNK_TARGET(%r11)
    mov %rax, (%rsp)
    cmpb $1, 8(%rsp) // SHIELD_BLOCKS
    jne 1f
    mov $1, %edi // SIG_UNBLOCK
    lea sigprof(%rip), %rsi
    xor %edx, %edx
    mov $8, %r10d
    mov $SYS_rt_sigprocmask, %eax // Last, so that gVisor rewrites the call: see syscall.h.
    syscall
    LABEL shield_stub_unblocked
1:  mov 8(%rsp), %rdi
    mov 16(%rsp), %r11
    call *THUNK_AFTER(%r11)
    RESTORE rax, r11, r11
    ret
END_FUNCTION shield_stub

FUNCTION shield_stub_block
    xor %edi, %edi // SIG_BLOCK
    lea sigprof(%rip), %rsi
    lea -8(%rsp), %rdx
    mov $8, %r10d
    mov $SYS_rt_sigprocmask, %eax
    syscall
    mov -8(%rsp), %rax
    ret
END_FUNCTION shield_stub_block

    .section .rodata
    .balign 8
sigprof:
    .quad 1 << (27 - 1)

    .section .note.GNU-stack, "", @progbits
