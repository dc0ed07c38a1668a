// See placed/arch/visit_stub.h.
#include "arch/x86_64/function.inc"
#include "wire/visit_layout.h"

#include <sys/syscall.h>

    .bss
    .balign WIRE_VISIT_SIZE
visits:
    .zero WIRE_VISIT_SLOTS * WIRE_VISIT_SIZE
stacks:
    .zero WIRE_VISIT_SLOTS * WIRE_VISIT_STACK_SIZE

    .section .rodata
    .balign 8
    .globl placed_header
placed_header:
    .quad 0, placement - placed_header, placed_thread_list - placed_header
    .quad visits - placed_header, visit_code - placed_header, pool_mapping - placed_header

// Pairs of a register and its DWARF number.
.macro LOAD slot, register, number, rest:vararg
    mov \slot + WIRE_VISIT_REGISTERS + 8 * \number(%rip), %\register
    .ifnb \rest
    LOAD \slot, \rest
    .endif
.endm

// Nothing after popf changes the flags. A handler of the program's can run as soon as the mask is back, and
// should find as many of the program's registers as can be.
.macro VISIT slot, top
    lea \top(%rip), %rsp
    lea \slot(%rip), %rdi
    call visit_run
    pushq \slot + WIRE_VISIT_FLAGS(%rip)
    popfq
    LOAD \slot, rbx, 3, rbp, 6, rsp, 7, r8, 8, r9, 9, r12, 12, r13, 13, r14, 14, r15, 15
    mov $SYS_rt_sigprocmask, %eax
    mov $2, %edi // SIG_SETMASK
    lea \slot + WIRE_VISIT_MASK(%rip), %rsi
    mov $0, %edx
    mov $8, %r10d
    syscall
    LOAD \slot, rax, 0, rdx, 1, rcx, 2, rsi, 4, rdi, 5, r10, 10, r11, 11
    movq $0, \slot + WIRE_VISIT_IS_BUSY(%rip)
    jmp *\slot + WIRE_VISIT_REGISTERS + 8 * 16(%rip)
.endm

    .text
    .balign WIRE_VISIT_CODE_SIZE
    .type visit_code, @function
visit_code:
    .cfi_startproc
    .cfi_undefined rip
    .set index, 0
    .rept WIRE_VISIT_SLOTS
    VISIT (visits+index*WIRE_VISIT_SIZE), (stacks+(index+1)*WIRE_VISIT_STACK_SIZE)
    .set index, index + 1
    .org visit_code + index * WIRE_VISIT_CODE_SIZE
    .endr
    .cfi_endproc
    .size visit_code, . - visit_code

    .section .note.GNU-stack, "", @progbits
