// Many threads block SIGPROF and send it to themselves. None may lose it to a tick that is pending just then.
// expect: after_work
#include "burn.h"

WORK(after_work)

static void *raise_and_take(void *way) {
    sigset_t wanted = only(SIGPROF);
    mask_one(SIG_BLOCK, SIGPROF);
    if ((long)way == 0) CHECK(raise(SIGPROF) == 0);
    if ((long)way == 1) CHECK(pthread_kill(pthread_self(), SIGPROF) == 0);
    if ((long)way == 2) CHECK(tgkill(getpid(), gettid(), SIGPROF) == 0);
    CHECK(sigtimedwait(&wanted, NULL, &(struct timespec){0}) == SIGPROF);
    return NULL;
}

int main(void) {
    for (long round = 0; round < 600; round++) join_thread(start_thread(raise_and_take, (void *)(round % 3)));
    after_work(NULL);
    say("ok");
}
