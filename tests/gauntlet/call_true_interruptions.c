// Its own signal must end each wait, although ticks are about. The handler computes, and once jumps out.
// expect: handler_work=104 after_work
#include "burn.h"
#include <poll.h>
#include <setjmp.h>

enum { AGAIN_US = 1000000 };

WORK(after_work)

static sigjmp_buf back;
static volatile int jumps;

NOINLINE void handler_work(int number) {
    CHECK(!is_blocked(SIGPROF) && is_blocked(number));
    BURN(8);
    if (jumps) siglongjmp(back, 1);
}

int main(void) {
    sigset_t none;
    sigemptyset(&none);
    for (int round = 0; round < 12; round++) {
        handle(SIGALRM, handler_work, round % 2 ? SA_ONSTACK : 0);
        set_alarm(5000, AGAIN_US);
        if (round % 3 == 0) CHECK(poll(NULL, 0, -1) == -1 && errno == EINTR);
        if (round % 3 == 1) CHECK(sigsuspend(&none) == -1 && errno == EINTR);
        if (round % 3 == 2) CHECK(raw_syscall(SYS_pause, 0, 0, 0, 0) == -EINTR);
        set_alarm(0, 0);
    }
    jumps = 1;
    if (!sigsetjmp(back, 1)) {
        set_alarm(5000, AGAIN_US);
        sigsuspend(&none);
    }
    set_alarm(0, 0);
    after_work(NULL);
    say("ok");
}
