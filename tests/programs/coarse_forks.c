// coarse_forks tsc|seccomp COUNT AT_ONCE: forbids the precise clock, so that many events fall on one reading
// of the coarse one. Then forks COUNT children, AT_ONCE in a row, each of which exits with its number modulo
// 200.
#include "burn.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static int forbid_clock_gettime(void) {
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_clock_gettime, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                 &(struct sock_fprog){sizeof filter / sizeof *filter, filter});
}

int main(int argc, char **argv) {
    CHECK(argc == 4);
    if ((strcmp(argv[1], "tsc") == 0 ? prctl(PR_SET_TSC, PR_TSC_SIGSEGV) : forbid_clock_gettime()) != 0)
        return 77;
    for (int child = 0; child < number(argv[2]); child++) {
        if (fork() == 0) _exit(child % 200);
        if ((child + 1) % number(argv[3]) == 0)
            while (wait(NULL) > 0) continue;
    }
    return 0;
}
