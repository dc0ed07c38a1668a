// Four threads mix short computations with nanosleep, poll, epoll_wait and select while the
// main thread is busy. The program has no handlers, so no wait may end in EINTR.
// expect: busy_work=300
#include "burn.h"
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

NOINLINE void busy_work(void) { BURN(300); }

static void *wait_often(void *arg) {
    long kind = (long)arg;
    int epoll = epoll_create1(0);
    struct epoll_event event;
    for (int i = 0; i < 300; i++) {
        SPIN(100000);
        if (kind == 0)
            CHECK(nanosleep(&(struct timespec){0, 1000000}, NULL) == 0);
        else if (kind == 1)
            CHECK(poll(NULL, 0, 1) == 0);
        else if (kind == 2)
            CHECK(epoll_wait(epoll, &event, 1, 1) == 0);
        else
            CHECK(select(0, NULL, NULL, NULL, &(struct timeval){0, 1000}) == 0);
    }
    return NULL;
}

int main(void) {
    pthread_t waiters[4];
    for (long i = 0; i < 4; i++) waiters[i] = start_thread(wait_often, (void *)i);
    busy_work();
    for (int i = 0; i < 4; i++) join_thread(waiters[i]);
    say("ok");
}
