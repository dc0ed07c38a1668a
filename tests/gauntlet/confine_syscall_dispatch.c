// Computes and allocates while any system call would trap, as emulators do.
// expect: after_work
// unseen-as: static musl attached - after_work - the sampler leaves, since its hooks' calls would trap
#include "burn.h"
#include <sys/prctl.h>

WORK(after_work)

// After the first round, this takes no system call. musl would unmap an empty group of blocks.
static void churn(int rounds) {
    static void *volatile kept;
    if (!kept) kept = malloc(64);
    while (rounds--) {
        void *volatile block = malloc(64);
        free(block);
    }
}

int main(void) {
    static volatile char selector = SYSCALL_DISPATCH_FILTER_ALLOW;
    churn(1);
    require(prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, 0, 0, &selector) == 0,
            "syscall dispatch");
    selector = SYSCALL_DISPATCH_FILTER_BLOCK;
    SPIN(30000000);
    churn(100000);
    selector = SYSCALL_DISPATCH_FILTER_ALLOW;
    CHECK(prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF, 0, 0, 0) == 0);
    after_work(NULL);
    say("ok");
}
