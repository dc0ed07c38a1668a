// A signal stack with SS_AUTODISARM is off while its handler runs, and back afterwards. A tiny one is
// refused.
// expect: handler_work=120
#include "burn.h"

enum { SIZE = 64 * 1024, AUTODISARM = -0x7fffffff - 1 };

WORK(handler_work)

static char stack[SIZE];

static void on_signal(int number) {
    stack_t now;
    CHECK(number == SIGUSR1 && (size_t)((char *)&now - stack) < SIZE);
    CHECK(sigaltstack(NULL, &now) == 0 && now.ss_flags == SS_DISABLE);
    handler_work(NULL);
}

int main(void) {
    stack_t now;
    CHECK(sigaltstack(&(stack_t){stack, 0, 1024}, NULL) == -1 && errno == ENOMEM);
    CHECK(sigaltstack(&(stack_t){stack, AUTODISARM, SIZE}, NULL) == 0);
    handle(SIGUSR1, on_signal, SA_ONSTACK);
    CHECK(raise(SIGUSR1) == 0 && raise(SIGUSR1) == 0);
    CHECK(sigaltstack(NULL, &now) == 0 && now.ss_sp == stack && now.ss_flags == AUTODISARM);
    say("ok");
}
