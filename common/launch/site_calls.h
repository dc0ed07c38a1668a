// The system calls whose sites the runner finds and the placed sampler hooks. So is a site that makes any
// call, as syscall() does.
#ifndef TICKPROF_COMMON_LAUNCH_SITE_CALLS_H
#define TICKPROF_COMMON_LAUNCH_SITE_CALLS_H

#include "common/arch/syscall.h"

#define SITE_CALLS                                                                                           \
    SYS_rt_sigaction, SYS_rt_sigpending, SYS_sigaltstack, SYS_mmap, SYS_mremap, SYS_munmap, SYS_clone,       \
        SYS_clone3, ARCH_SYS_FORK, SYS_execve, SYS_execveat, SYS_exit_group, SYS_prctl, SYS_seccomp,         \
        SYS_mlockall, SYS_setrlimit, SYS_prlimit64, SYS_setuid, SYS_setreuid, SYS_setresuid

#endif
