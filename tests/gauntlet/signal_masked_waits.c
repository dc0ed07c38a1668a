// Each wait that takes a mask lets a pending SIGPROF in, and otherwise times out.
// expect: between_work=80
#include "burn.h"
#include <poll.h>
#include <sys/epoll.h>

NOINLINE void between_work(void) { BURN(10); }

static volatile sig_atomic_t calls;

static void count(int number) { calls += number > 0; }

static int wait_with(int way, const sigset_t *mask) {
    struct timespec brief = {0, 1000000};
    struct epoll_event event;
    if (way == 0) return ppoll(NULL, 0, &brief, mask);
    if (way == 1) return pselect(0, NULL, NULL, NULL, &brief, mask);
    return way == 2 ? epoll_pwait(epoll_create1(0), &event, 1, 1, mask) : sigsuspend(mask);
}

int main(void) {
    sigset_t none;
    sigemptyset(&none);
    handle(SIGPROF, count, 0);
    mask_one(SIG_BLOCK, SIGPROF);
    for (int way = 0; way < 4; way++) {
        between_work();
        CHECK(way == 3 || wait_with(way, &none) == 0);
        kill(getpid(), SIGPROF);
        between_work();
        CHECK(calls == way && wait_with(way, &none) == -1 && errno == EINTR && calls == way + 1);
    }
    say("ok");
}
