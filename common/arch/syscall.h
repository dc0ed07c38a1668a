// How system calls are made and numbered. Use them through common/bare/sys.h. Each CPU defines:
//
//   arch_syscall(number, a, b, c, d, e, f)       the kernel's result
//   arch_syscall_patchable(number, a, b, c, d)   the same, in a form that gVisor can rewrite into a faster
//   one ARCH_AUDIT                                   the architecture that a seccomp filter sees
//   ARCH_SYS_ACCESS(path, mode), ARCH_SYS_POLL(descriptors, count, timeout_ms)
//                                                the calls that libc makes for these functions, and that a
//                                                filter is therefore likely to allow
//   ARCH_SYS_FORK, ARCH_SYS_SIGNALFD             numbers that newer CPUs lack; there, distinct negative ones
//   ARCH_SYS_OLD_WAITS                           a list of the blocking calls that newer CPUs lack
#ifndef TICKPROF_COMMON_ARCH_SYSCALL_H
#define TICKPROF_COMMON_ARCH_SYSCALL_H

#include "common/arch/select.h"

#include ARCH_HEADER(syscall)

#endif
