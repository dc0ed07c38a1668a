// See arch/site_stub.h. A system call destroys rcx and r11, so they are free here. It keeps the flags,
// and code with inline calls, such as that of Rust's rustix, may rely on that.
#include "arch/x86_64/function.inc"

#define ON_CALL 0
#define ON_RETURN 8
#define CALLS 16
#define CALL_COUNT 512

VARIABLE site_handlers, (CALLS + CALL_COUNT / 8)

// A trampoline has no unwind data, so these two show the site as their caller. Its address comes in rcx, and
// the outcome goes back there.
.macro CALLED_BY_SITE
    .cfi_def_cfa_offset 136
    .cfi_register rip, rcx
    pushfq
    .cfi_adjust_cfa_offset 8
.endm

.macro RETURN_TO_SITE
    popfq
    .cfi_adjust_cfa_offset -8
    ret
.endm

FUNCTION site_stub_before
    CALLED_BY_SITE
    cmp $CALL_COUNT, %rax
    jae 1f
    bt %rax, site_handlers + CALLS(%rip)
    mov site_handlers + ON_CALL(%rip), %r11
    jc call_handler
1:  mov %rcx, %r11
    .cfi_register rip, r11
    mov $0, %ecx
    RETURN_TO_SITE
END_FUNCTION site_stub_before

FUNCTION site_stub_after
    CALLED_BY_SITE
    mov site_handlers + ON_RETURN(%rip), %r11
call_handler:
    SAVE rcx
    .cfi_rel_offset rip, 0
    SAVE rbp
    .cfi_rel_offset rbp, 0
    SAVE r9, r8, r10, rdx, rsi, rdi, rax
    mov %rsp, %rbp
    .cfi_def_cfa_register rbp
    mov %rsp, %rdi
    sub $16, %rsp
    and $-16, %rsp
    movaps %xmm15, (%rsp) // Go keeps a zero there.
    call *%r11
    movaps (%rsp), %xmm15
    mov %eax, %ecx
    mov %rbp, %rsp
    .cfi_def_cfa_register rsp
    RESTORE rax, rdi, rsi, rdx, r10, r8, r9, rbp
    .cfi_restore rbp
    RESTORE r11
    .cfi_register rip, r11
    RETURN_TO_SITE
END_FUNCTION site_stub_after

FUNCTION site_stub_call, .tickprof.calls // See wire/own_code.h.
    lea 1f(%rip), %rax
    lea (%rax, %rdi, 8), %rax
    mov (%rsi), %rdi
    mov 16(%rsi), %rdx
    mov 24(%rsi), %r10
    mov 32(%rsi), %r8
    mov 40(%rsi), %r9
    mov 8(%rsi), %rsi
    jmp *%rax
1:  .set number, 0
    .rept CALL_COUNT
    mov $number, %eax
    syscall
    ret
    .set number, number + 1
    .endr
END_FUNCTION site_stub_call

// It ends in a struct links of site_code.c.
    .section .rodata.site_template, "a"
    LABEL site_template
    lea -128(%rsp), %rsp
    LABEL site_template_before
    mov .Ldone(%rip), %rcx
    call *.Lbefore(%rip)
    lea 128(%rsp), %rsp
    LABEL site_template_before_end
    jrcxz 1f
    lea -1(%rcx), %ecx
    jrcxz 2f
    LABEL site_template_call
    syscall
    lea -128(%rsp), %rsp
    LABEL site_template_after
    mov .Ldone(%rip), %rcx
    call *.Lafter(%rip)
    lea 128(%rsp), %rsp
    LABEL site_template_after_end
2:  jmp *.Ldone(%rip)
1:  jmp *.Lgo_on(%rip)
    .balign 8
    LABEL site_template_end
.Lbefore = .
.Lafter = . + 8
.Lgo_on = . + 16
.Ldone = . + 24

    .section .note.GNU-stack, "", @progbits
