// own_timer SIGNAL plain|onstack MS: works while a CPU timer of the thread's own expires at every kernel
// tick.
#include "burn.h"

#include <signal.h>
#include <string.h>
#include <sys/syscall.h>

static volatile sig_atomic_t signals;

static void count(int signal) {
    (void)signal;
    signals++;
}

NOINLINE static void work(long ms) { BURN(ms); }

int main(int argc, char **argv) {
    static char stack[64 * 1024];
    CHECK(argc == 4);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = (int)number(argv[1])};
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
    struct sigaction action = {.sa_handler = count,
                               .sa_flags = strcmp(argv[2], "onstack") == 0 ? SA_ONSTACK : 0};
    timer_t timer;
    CHECK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) == 0);
    CHECK(sigaction(event.sigev_signo, &action, NULL) == 0);
    CHECK(timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){{0, 1000000}, {0, 1000000}}, NULL) == 0);
    work(number(argv[3]));
    CHECK(signals > 0);
}
