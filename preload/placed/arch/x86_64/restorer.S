// See placed/arch/restorer.h.
#include "arch/x86_64/function.inc"

#include <sys/syscall.h>

    .text
// It has no unwind data, since unwinders and debuggers know these very bytes.
    nop
    .type tick_restorer, @function
    LABEL tick_restorer
    mov $SYS_rt_sigreturn, %rax
    syscall
    .size tick_restorer, . - tick_restorer

    .section .note.GNU-stack, "", @progbits
