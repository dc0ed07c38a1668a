// Handles, blocks and awaits SIGPROF through the System V and BSD calls.
// expect: held_work ignoring_work
// not-as: musl - it needs sysv_signal, sigblock and sigsetmask
#include "burn.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
WORK(held_work)
WORK(ignoring_work)

static volatile sig_atomic_t calls;

static void count(int number) { calls += number > 0; }

int main(void) {
    CHECK(sigset(SIGPROF, count) == SIG_DFL && sigset(SIGPROF, SIG_HOLD) == count);
    held_work(NULL);
    raise(SIGPROF);
    CHECK(calls == 0 && sigpause(SIGPROF) == -1 && calls == 1 && is_blocked(SIGPROF));
    CHECK(sigrelse(SIGPROF) == 0 && sysv_signal(SIGPROF, count) == count);
    raise(SIGPROF);
    CHECK(calls == 2 && signal(SIGPROF, count) == SIG_DFL && sigignore(SIGPROF) == 0);
    int old = sigblock(~0);
    ignoring_work(NULL);
    CHECK(sigsetmask(old) & (1 << (SIGPROF - 1)));
    say("ok");
}
