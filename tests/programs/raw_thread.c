// A thread that libc knows nothing of computes for 500 ms, while the main thread waits.
#include "burn.h"

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>

NOINLINE static void raw_work(void) { BURN(500); }

static int run(void *unused) {
    raw_work();
    return unused != NULL;
}

int main(void) {
    static _Alignas(16) char stack[256 * 1024];
    static _Atomic pid_t tid;
    const int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM |
                      CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID;
    CHECK(clone(run, stack + sizeof stack, flags, NULL, &tid, NULL, &tid) > 0);
    for (pid_t seen; (seen = tid);) syscall(SYS_futex, &tid, FUTEX_WAIT, seen, NULL);
    puts("ok");
}
