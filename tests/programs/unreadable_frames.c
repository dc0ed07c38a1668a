// Works in main > outer > inner, where only .debug_frame says how large the frame of `inner` is.
#include "burn.h"

void inner(long frame_size);
__asm__(".cfi_sections .debug_frame\n"
        ".pushsection .text\n"
        ".type inner, @function\n"
        "inner: .cfi_startproc\n"
        "    sub %rdi, %rsp; .cfi_adjust_cfa_offset 64\n"
        "    mov $1000000, %eax\n"
        "1:  dec %eax; jnz 1b\n"
        "    add %rdi, %rsp; .cfi_adjust_cfa_offset -64\n"
        "    ret; .cfi_endproc\n"
        ".size inner, . - inner\n"
        ".popsection");

NOINLINE static void outer(void) { FOR_CPU_MS(100) inner(64); }

int main(void) {
    outer();
    NO_TAIL_CALL();
}
