// Uses no libc: points %fs at nothing, computes in `compute`, prints "computed" and exits with 3.
// Build it with -nostdlib. With -DLIBRARY it is a library, which such a program can be made to need.
#include <asm/prctl.h>
#include <sys/syscall.h>

#ifdef LIBRARY
int library_variable;
#else
static void call(long number, long first, long second, long third) {
    __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(third) : "rcx", "r11", "memory");
}

__attribute__((noinline)) static void compute(void) {
    for (unsigned long left = 100000000, state = 1; left; left--) {
        state = state * 2654435761UL + 1;
        __asm__ volatile("" : "+r"(state));
    }
}

void _start(void) {
#ifndef KEEPS_THREAD_POINTER
    call(SYS_arch_prctl, ARCH_SET_FS, 4096, 0);
#endif
    compute();
    call(SYS_write, 1, (long)"computed\n", 9);
    call(SYS_exit_group, 3, 0, 0);
}
#endif
