// SIGPROF's action keeps the meaning of SA_RESETHAND, SA_NODEFER and SA_SIGINFO.
// expect: handler_work=120
#include "burn.h"

WORK(handler_work)

static volatile int value, blocked;

static void on_signal(int number, siginfo_t *info, void *context) {
    value = info->si_value.sival_int;
    blocked = is_blocked(number);
    handler_work(context);
    CHECK(!is_pending(number));
}

int main(void) {
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO}, old;
    CHECK(sigaction(SIGPROF, &action, NULL) == 0 && sigqueue(getpid(), SIGPROF, (union sigval){1}) == 0);
    CHECK(value == 1 && blocked);
    action.sa_flags |= SA_NODEFER | SA_RESETHAND;
    CHECK(sigaction(SIGPROF, &action, NULL) == 0 && sigqueue(getpid(), SIGPROF, (union sigval){2}) == 0);
    CHECK(value == 2 && !blocked && sigaction(SIGPROF, NULL, &old) == 0 && old.sa_handler == SIG_DFL);
    say("ok");
}
