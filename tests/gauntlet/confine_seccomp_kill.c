// Installs a filter that kills on any call that it does not need. Then computes, starts a thread and forks.
// expect: filtered_work
// unseen-as: attached - filtered_work - the sampler leaves first, since it could not under the filter
#include "burn.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

#define ALLOW(name)                                                                                          \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

static struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                     ALLOW(write),
                                     ALLOW(fstat),
                                     ALLOW(newfstatat),
                                     ALLOW(clock_gettime),
                                     ALLOW(getrandom),
                                     ALLOW(brk),
                                     ALLOW(mmap),
                                     ALLOW(mprotect),
                                     ALLOW(munmap),
                                     ALLOW(madvise),
                                     ALLOW(clone),
                                     ALLOW(clone3),
                                     ALLOW(wait4),
                                     ALLOW(futex),
                                     ALLOW(set_robust_list),
                                     ALLOW(rseq),
                                     ALLOW(rt_sigaction),
                                     ALLOW(rt_sigprocmask),
                                     ALLOW(rt_sigreturn),
                                     ALLOW(exit),
                                     ALLOW(exit_group),
#ifndef __GLIBC__
                                     ALLOW(writev),
                                     ALLOW(ioctl),
                                     ALLOW(fork),
                                     ALLOW(gettid),
                                     ALLOW(set_tid_address),
#endif
                                     BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)};

WORK(filtered_work)

static void *blip(void *unused) {
    BURN(10);
    return unused;
}

int main(void) {
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    require(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter) == 0, "seccomp filters");
    filtered_work(NULL);
    join_thread(start_thread(blip, NULL));
    CHECK(in_child(blip) == 0);
    say("ok");
}
