// See arch/relay_stub.h.
#include "arch/thunk_code.h"
#include "arch/x86_64/function.inc"

#include <sys/syscall.h>

VARIABLE relay_restorer_callback, 8

FUNCTION relay_stub
    // A handler that chains to this one calls it with no frame of the kernel's above the return address.
    lea 8(%rsp), %rax
    cmp %rax, %rdx
    jne 1f
    SAVE rdi, rsi, rdx, r11, r11
    mov %r11, %rcx
    call *THUNK_BEFORE(%r11)
    RESTORE r11, r11, rdx, rsi, rdi
1:  xor %eax, %eax
    jmp *THUNK_TARGET(%r11)
END_FUNCTION relay_stub

FUNCTION relay_stub_change_mask
    mov %rdx, %r8
    mov $SYS_rt_sigprocmask, %eax
    xor %edx, %edx
    mov $8, %r10d
    syscall
    LABEL relay_stub_mask_is_set
    ret
END_FUNCTION relay_stub_change_mask

// See arch/context.h. No signal may come before the stack pointer has moved.
FUNCTION context_enter
    lea -8(%rdx), %rsp
    mov %rcx, %r9
    test %r8, %r8
    jz 1f
    mov %edi, %r12d
    mov %rsi, %r13
    mov $SYS_rt_sigprocmask, %eax
    mov $2, %edi // SIG_SETMASK
    mov %r8, %rsi
    xor %edx, %edx
    mov $8, %r10d
    syscall
    LABEL context_mask_is_set
    mov %r12d, %edi
    mov %r13, %rsi
    lea 8(%rsp), %rdx
1:  xor %eax, %eax
    jmp *%r9
END_FUNCTION context_enter

#define ALIGNMENT_CHECK_BIT 18 // Of RFLAGS.

// See arch/context.h. popf is slow, and the flag is hardly ever set.
FUNCTION context_stop_alignment_checks
    pushfq
    .cfi_adjust_cfa_offset 8
    btrq $(ALIGNMENT_CHECK_BIT), (%rsp)
    jc 1f
    .cfi_remember_state
    pop %rax
    .cfi_adjust_cfa_offset -8
    ret
    .cfi_restore_state
1:  popfq
    .cfi_adjust_cfa_offset -8
    ret
END_FUNCTION context_stop_alignment_checks

FUNCTION context_resume_alignment_checks
    btq $(ALIGNMENT_CHECK_BIT), (40 + 8 * 17)(%rdi) // gregs[REG_EFL]
    jnc 1f
    pushfq
    .cfi_adjust_cfa_offset 8
    btsq $(ALIGNMENT_CHECK_BIT), (%rsp)
    popfq
    .cfi_adjust_cfa_offset -8
1:  ret
END_FUNCTION context_resume_alignment_checks

// Unwind data for a register that lies in the ucontext_t at the stack pointer, as the nth of its gregs.
#define GREG(n) 0x77, (40 + 8 * (n)) & 0x7f | 0x80, (40 + 8 * (n)) >> 7 // DW_OP_breg7
#define IN_CONTEXT(dwarf_number, n) .cfi_escape 0x10, dwarf_number, 3, GREG(n) // DW_CFA_expression

// Where a handler on the program's signal stack returns to. To unwinders it is a signal frame, like libc's.
    .cfi_startproc simple
    .cfi_signal_frame
    .cfi_escape 0x0f, 4, GREG(15), 0x06 // DW_CFA_def_cfa_expression: DW_OP_deref of the saved rsp
    IN_CONTEXT(0, 13); IN_CONTEXT(1, 12); IN_CONTEXT(2, 14); IN_CONTEXT(3, 11); IN_CONTEXT(4, 9); IN_CONTEXT(5, 8); IN_CONTEXT(6, 10); IN_CONTEXT(7, 15)
    IN_CONTEXT(8, 0); IN_CONTEXT(9, 1); IN_CONTEXT(10, 2); IN_CONTEXT(11, 3); IN_CONTEXT(12, 4); IN_CONTEXT(13, 5); IN_CONTEXT(14, 6); IN_CONTEXT(15, 7)
    IN_CONTEXT(16, 16)
    nop // They look up the byte before a return address.
    LABEL relay_restorer
    .type relay_restorer, @function
    mov %rsp, %rdi
    call *relay_restorer_callback(%rip)
    mov $SYS_rt_sigreturn, %rax
    syscall
END_FUNCTION relay_restorer

    .section .note.GNU-stack, "", @progbits
