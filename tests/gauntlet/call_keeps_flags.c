// Relies on the flags across an inline system call, which the kernel keeps.
// expect: after_work
#include "burn.h"

#include <sys/prctl.h>

WORK(after_work)

NOINLINE static int is_one(int value) {
    unsigned char is_equal;
    long result;
    __asm__ volatile("cmp $1, %[value]; mov %[number], %%eax; syscall; sete %[is_equal]"
                     : "=&a"(result), [is_equal] "=r"(is_equal)
                     : [value] "r"(value), [number] "i"(SYS_prctl), "D"(PR_GET_DUMPABLE)
                     : "rcx", "r11", "memory");
    return is_equal;
}

int main(void) {
    CHECK(is_one(1) && !is_one(0));
    after_work(NULL);
    say("ok");
}
