// See common/arch/syscall.h.
#ifndef TICKPROF_COMMON_ARCH_X86_64_SYSCALL_H
#define TICKPROF_COMMON_ARCH_X86_64_SYSCALL_H

#include <sys/syscall.h>

#define ARCH_AUDIT 0xc000003eU // AUDIT_ARCH_X86_64

#define ARCH_SYS_ACCESS(path, mode) SYS(access, path, mode)
#define ARCH_SYS_POLL(descriptors, count, timeout_ms) SYS(poll, descriptors, count, timeout_ms)
#define ARCH_SYS_FORK SYS_fork
#define ARCH_SYS_SIGNALFD SYS_signalfd
#define ARCH_SYS_OLD_WAITS SYS_pause, SYS_poll, SYS_select, SYS_epoll_wait

// gVisor rewrites a call whose number is loaded just before it. That makes it several times as fast, but the
// first time copies a page of code: hence the nop.
static inline long arch_syscall(long number, long a, long b, long c, long d, long e, long f) {
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    __asm__ volatile("nop; syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

static inline __attribute__((always_inline)) long arch_syscall_patchable(long number, long a, long b, long c,
                                                                         long d) {
    register long r10 __asm__("r10") = d;
    long result;
    __asm__ volatile("mov %k1, %%eax; syscall"
                     : "=a"(result)
                     : "ri"(number), "D"(a), "S"(b), "d"(c), "r"(r10)
                     : "rcx", "r11", "memory");
    return result;
}

#endif
