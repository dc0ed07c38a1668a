// Its own signal must end each wait, although ticks are about. The handler computes, and once jumps out.
// expect: handler_work=104 after_work
#include "burn.h"
#include <poll.h>
#include <setjmp.h>
#include <sys/time.h>

WORK(after_work)

static sigjmp_buf back;
static volatile int jumps;

NOINLINE void handler_work(int number) {
    CHECK(!is_blocked(SIGPROF) && is_blocked(number));
    BURN(8);
    if (jumps) siglongjmp(back, 1);
}

// It comes again in case the first was before the wait.
static void set_alarm(long us) {
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{us ? 1 : 0, 0}, {0, us}}, NULL) == 0);
}

int main(void) {
    sigset_t none;
    sigemptyset(&none);
    for (int round = 0; round < 12; round++) {
        handle(SIGALRM, handler_work, round % 2 ? SA_ONSTACK : 0);
        set_alarm(5000);
        if (round % 3 == 0) CHECK(poll(NULL, 0, -1) == -1 && errno == EINTR);
        if (round % 3 == 1) CHECK(sigsuspend(&none) == -1 && errno == EINTR);
        if (round % 3 == 2) CHECK(raw_syscall(SYS_pause, 0, 0, 0, 0) == -EINTR);
        set_alarm(0);
    }
    jumps = 1;
    if (!sigsetjmp(back, 1)) {
        set_alarm(5000);
        sigsuspend(&none);
    }
    set_alarm(0);
    after_work(NULL);
    say("ok");
}
