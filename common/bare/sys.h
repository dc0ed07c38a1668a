// Raw system calls: no other library can intercept them, and they leave errno alone.
// The result is the kernel's, so a failure is a negative errno.
#ifndef TICKPROF_COMMON_BARE_SYS_H
#define TICKPROF_COMMON_BARE_SYS_H

#include "common/arch/syscall.h"
#include "common/bare/range.h"
#include "wire/own_code.h"
#include "wire/pool.h"

#include <errno.h>
#include <stdbool.h>
#include <sys/syscall.h>

// Calls that the program's seccomp filters would refuse or punish. They fail here, and never reach the
// kernel.
__attribute__((weak, visibility("hidden"))) uint64_t sys_refused[WIRE_SYSCALL_WORDS];

static inline bool sys_is_refused(long number) {
    return (__atomic_load_n(&sys_refused[number / 64], __ATOMIC_RELAXED) >> (number % 64)) & 1;
}

// For a call that has to be made whatever a filter will do.
static inline long sys_unchecked(long number, long a, long b, long c, long d, long e, long f) {
    return arch_syscall(number, a, b, c, d, e, f);
}

// The same for a call that the program itself asked for. A tick that arrives here is not tickprof's cost.
__attribute__((noinline, unused, section(WIRE_SECTION_OF_CALLS))) static long
sys_for_program(long number, long a, long b, long c, long d, long e) {
    return arch_syscall(number, a, b, c, d, e, 0);
}

static inline long sys_checked(long number, long a, long b, long c, long d, long e, long f) {
    return sys_is_refused(number) ? -EPERM : sys_unchecked(number, a, b, c, d, e, f);
}

#define SYS_PADDED(number, a, b, c, d, e, f, ...)                                                            \
    sys_checked(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define SYS(name, ...) SYS_PADDED(SYS_##name, __VA_ARGS__, 0, 0, 0, 0, 0, 0)

// For the calls that each thread makes, with a form that gVisor rewrites once there is a second thread.
__attribute__((weak, visibility("hidden"))) bool sys_has_threads;

static inline __attribute__((always_inline)) long sys_often(long number, long a, long b, long c, long d) {
    if (!__atomic_load_n(&sys_has_threads, __ATOMIC_RELAXED) || sys_is_refused(number))
        return sys_checked(number, a, b, c, d, 0, 0);
    return arch_syscall_patchable(number, a, b, c, d);
}

#define SYS_OFTEN_PADDED(number, a, b, c, d, ...)                                                            \
    sys_often(number, (long)(a), (long)(b), (long)(c), (long)(d))
#define SYS_OFTEN(name, ...) SYS_OFTEN_PADDED(SYS_##name, __VA_ARGS__, 0, 0, 0, 0)

// -EINVAL where the address is readable, -EFAULT where not: rt_sigprocmask reads the set before it looks at
// `how`.
static inline long sys_probe(const void *address) {
    uintptr_t page = page_start((uintptr_t)address);
    return page ? SYS(rt_sigprocmask, -1, page, NULL, sizeof(uint64_t)) : -EFAULT;
}

// For at most a page. False also where the probe is refused.
static inline bool sys_is_readable(uintptr_t start, size_t size) {
    return sys_probe((const void *)start) == -EINVAL &&
           sys_probe((const void *)(start + size - 1)) == -EINVAL;
}

// Where libc hands a pointer to the kernel unread, a bad one must still give EFAULT rather than a crash.
static inline bool sys_is_bad_pointer(const void *address) {
    return address && sys_probe(address) == -EFAULT;
}

#endif
