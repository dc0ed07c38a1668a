// See arch/restart_stub.h.
#include "arch/restart_stub.h"
#include "arch/x86_64/function.inc"

#include <sys/syscall.h>

VARIABLE restart_stub_personality, 8

    .section .tbss, "awT", @nobits
    .balign 8
    .type restart, @object
    LABEL restart
    .zero RESTART_SIZE
    .size restart, RESTART_SIZE

// Entered with the call's number and arguments in place, and the program's address in rcx. It keeps the flags
// and the red zone, as a system call does. That address goes on the stack for a cancellation's unwinder.
FUNCTION restart_stub
    PERSONALITY restart_stub_personality
    .cfi_def_cfa_offset 0
    .cfi_register rip, rcx
    lea -128(%rsp), %rsp
    .cfi_adjust_cfa_offset 128
    SAVE rcx
    .cfi_rel_offset rip, 0
    syscall
    LABEL restart_returned
    mov restart@gottpoff(%rip), %rcx
    mov %fs:RESTART_RESULT_SLOT(%rcx), %r11
    mov %rax, (%r11)
    LABEL restart_stored
    // Not last, or gVisor would rewrite the call into a jump out of the stub.
    mov $SYS_rt_sigprocmask, %eax
    mov $1, %edi // SIG_UNBLOCK
    mov %fs:0, %rsi
    lea RESTART_UNBLOCKED(%rsi, %rcx), %rsi
    mov $0, %edx
    mov $8, %r10d
    syscall
    mov restart@gottpoff(%rip), %r11
    mov %fs:RESTART_RESULT(%r11), %rax
    mov %fs:RESTART_ARGUMENTS(%r11), %rdi
    mov %fs:RESTART_ARGUMENTS + 8(%r11), %rsi
    mov %fs:RESTART_ARGUMENTS + 16(%r11), %rdx
    mov %fs:RESTART_ARGUMENTS + 24(%r11), %r10
    mov %fs:RESTART_PC(%r11), %rcx
    .cfi_register rip, rcx
    movq $0, %fs:RESTART_IN_USE(%r11)
    lea 136(%rsp), %rsp
    .cfi_def_cfa_offset 0
    jmp *%rcx
    LABEL restart_stub_end
END_FUNCTION restart_stub

    .section .note.GNU-stack, "", @progbits
