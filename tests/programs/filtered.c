// filtered timer_create|reboot: computes until it is killed, under a seccomp filter that kills for that call.
#include "burn.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

NOINLINE static void work(void) { BURN(60000); }

int main(int argc, char **argv) {
    CHECK(argc == 2);
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ, strcmp(argv[1], "reboot") == 0 ? SYS_reboot : SYS_timer_create, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                &(struct sock_fprog){sizeof rules / sizeof *rules, rules}) == 0);
    dprintf(STDOUT_FILENO, "ready\n");
    work();
}
