// Points the thread pointer at data of its own, and at nothing, as Go and Wine do. It computes and takes
// signals there.
// build: -fno-stack-protector
// expect: after_work
#include "burn.h"
#include <asm/prctl.h>

enum { WORDS = 4096 };

WORK(after_work)

static long data[WORDS];
static volatile int handled;

static void count(int number) { handled += number > 0; }

static void run_with(long pointer) {
    long own = 0, pid = getpid();
    raw_syscall(SYS_arch_prctl, ARCH_GET_FS, (long)&own, 0, 0);
    raw_syscall(SYS_arch_prctl, ARCH_SET_FS, pointer, 0, 0);
    SPIN(40000000);
    raw_syscall(SYS_kill, pid, SIGUSR1, 0, 0);
    raw_syscall(SYS_kill, pid, SIGUSR2, 0, 0);
    raw_syscall(SYS_kill, pid, SIGPROF, 0, 0);
    raw_syscall(SYS_arch_prctl, ARCH_SET_FS, own, 0, 0);
}

int main(void) {
    handle(SIGUSR1, count, 0);
    handle(SIGUSR2, count, SA_ONSTACK);
    for (int handles_sigprof = 0; handles_sigprof <= 1; handles_sigprof++) {
        handle(SIGPROF, handles_sigprof ? count : SIG_IGN, 0);
        for (int index = 0; index < WORDS; index++) data[index] = (long)&data[WORDS / 2];
        run_with((long)&data[WORDS / 2]);
        for (int index = 0; index < WORDS; index++) CHECK(data[index] == (long)&data[WORDS / 2]);
        run_with(4096);
    }
    CHECK(handled == 10);
    after_work(NULL);
    say("ok");
}
