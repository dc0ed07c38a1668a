// past_libc sigprof|placed|sigsys [fork]: takes a step that no hook can see and that sampling makes fatal,
// then computes and prints "survived".
#include "burn.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

enum { PLACED_SIGNAL = 33 };

// The number is not in the code, where the placed sampler would find it.
static void call(long hidden, long first, long second, const void *third, long fourth) {
    static volatile long kept;
    kept = hidden;
    long number = kept;
    register long r10 __asm__("r10") = fourth;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third), "r"(r10)
                     : "rcx", "r11", "memory");
    CHECK(number == 0);
}

static void forbid_returns_from_handlers(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_rt_sigreturn, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    call(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &(struct sock_fprog){sizeof rules / sizeof *rules, rules},
         0);
}

int main(int argc, char **argv) {
    static const long default_action[4];
    CHECK(argc >= 2);
    pid_t child = argc > 2 ? fork() : 0;
    if (child) return wait_for(child);
    if (strcmp(argv[1], "sigsys") == 0)
        forbid_returns_from_handlers();
    else
        call(SYS_rt_sigaction, strcmp(argv[1], "placed") == 0 ? PLACED_SIGNAL : SIGPROF, (long)default_action,
             NULL, sizeof(long));
    BURN(50);
    puts("survived");
}
