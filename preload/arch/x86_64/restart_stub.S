// See arch/restart_stub.h.
#include "arch/restart_stub.h"
#include "arch/x86_64/function.inc"

#include <sys/syscall.h>

VARIABLE restart_stub_personality, 8

// Entered with the call's number and arguments in place, the program's address in rcx, and the record in r11.
// It keeps the flags and the red zone, as a system call does. That address goes on the stack for a
// cancellation's unwinder.
FUNCTION restart_stub
    PERSONALITY restart_stub_personality
    .cfi_def_cfa_offset 0
    .cfi_register rip, rcx
    lea -128(%rsp), %rsp
    .cfi_adjust_cfa_offset 128
    SAVE rcx
    .cfi_rel_offset rip, 0
    SAVE r11
    syscall
    LABEL restart_returned
    mov (%rsp), %rsi
    mov RESTART_RESULT_SLOT(%rsi), %r11
    mov %rax, (%r11)
    LABEL restart_stored
    // Not last, or gVisor would rewrite the call into a jump out of the stub.
    mov $SYS_rt_sigprocmask, %eax
    mov $1, %edi // SIG_UNBLOCK
    lea RESTART_UNBLOCKED(%rsi), %rsi
    mov $0, %edx
    mov $8, %r10d
    syscall
    mov (%rsp), %r11
    mov RESTART_RESULT(%r11), %rax
    mov RESTART_MORE(%r11), %rdi
    movzbl RESTART_MORE + 7(%r11), %ecx // Its sign, without a comparison.
    jrcxz 1f
    mov $0, %edi
1:  lea (%rax, %rdi), %rax
    mov RESTART_ARGUMENTS(%r11), %rdi
    mov RESTART_ARGUMENTS + 8(%r11), %rsi
    mov RESTART_ARGUMENTS + 16(%r11), %rdx
    mov RESTART_ARGUMENTS + 24(%r11), %r10
    mov RESTART_PC(%r11), %rcx
    .cfi_register rip, rcx
    movq $0, RESTART_IN_USE(%r11)
    lea 144(%rsp), %rsp
    .cfi_def_cfa_offset 0
    jmp *%rcx
    LABEL restart_stub_end
END_FUNCTION restart_stub

    .section .note.GNU-stack, "", @progbits
