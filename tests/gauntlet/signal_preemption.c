// Its SIGPROF handler switches between two contexts, as libraries of user threads do.
// expect: first_work=100 second_work=100
#include "burn.h"
#include <sys/time.h>
#include <ucontext.h>

static ucontext_t contexts[2];
static volatile int switches;

static void preempt(int number) {
    (void)number;
    int from = switches++ % 2;
    CHECK(swapcontext(&contexts[from], &contexts[!from]) == 0);
}

NOINLINE void first_work(void) {
    while (switches < 12) SPIN(1000);
}
NOINLINE void second_work(void) {
    for (;;) SPIN(2000);
}

int main(void) {
    handle(SIGPROF, preempt, 0);
    mask_one(SIG_BLOCK, SIGPROF);
    CHECK(getcontext(&contexts[1]) == 0);
    contexts[1].uc_stack = (stack_t){map_memory(65536), 0, 65536};
    sigdelset(&contexts[1].uc_sigmask, SIGPROF);
    makecontext(&contexts[1], second_work, 0);
    mask_one(SIG_UNBLOCK, SIGPROF);
    CHECK(setitimer(ITIMER_PROF, &(struct itimerval){{0, 25000}, {0, 25000}}, NULL) == 0);
    first_work();
    mask_one(SIG_BLOCK, SIGPROF);
    say("ok");
}
