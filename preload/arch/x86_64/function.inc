// Functions in assembly, with their unwind data.

.macro LABEL name
    .globl \name
    .hidden \name
\name:
.endm

.macro FUNCTION name, section=.text
    .section \section, "ax", @progbits
    .type \name, @function
    LABEL \name
    .cfi_startproc
.endm

// A variable that starts as zeros.
.macro VARIABLE name, size
    .bss
    .balign 8
    .type \name, @object
    LABEL \name
    .zero \size
    .size \name, \size
.endm

// Names the variable that holds the function which an unwinder calls when a cancellation or an exception passes.
.macro PERSONALITY name
    .cfi_personality 0x9b, \name // Indirect, through a relative address in four bytes.
.endm

.macro END_FUNCTION name
    .cfi_endproc
    .size \name, . - \name
.endm

.macro SAVE registers:vararg
    .irp register, \registers
    push %\register
    .cfi_adjust_cfa_offset 8
    .endr
.endm

.macro RESTORE registers:vararg
    .irp register, \registers
    pop %\register
    .cfi_adjust_cfa_offset -8
    .endr
.endm
