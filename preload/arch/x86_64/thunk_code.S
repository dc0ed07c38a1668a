// See arch/thunk_code.h.
#include "arch/thunk_code.h"
#include "arch/x86_64/function.inc"

VARIABLE thunk_records, (THUNK_COUNT * THUNK_RECORD_SIZE)

    .text
    .globl thunk_code
    .hidden thunk_code
    .type thunk_code, @function
    .balign THUNK_CODE_SIZE
thunk_code:
    .cfi_startproc
    .set index, 0
    .rept THUNK_COUNT
    lea thunk_records + index * THUNK_RECORD_SIZE(%rip), %r11
    jmp *(%r11)
    .balign THUNK_CODE_SIZE
    .set index, index + 1
    .endr
    .cfi_endproc
    .size thunk_code, . - thunk_code

    .section .note.GNU-stack, "", @progbits
