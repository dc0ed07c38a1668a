// own_timer (SIGNAL plain|onstack)... MS: works while a CPU timer of the thread's own for each signal expires
// at every kernel tick.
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

static void start_timer(int signal, int flags) {
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = signal};
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
    timer_t timer;
    CHECK(sigaction(signal, &(struct sigaction){.sa_handler = count, .sa_flags = flags}, NULL) == 0);
    CHECK(timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){{0, 1000000}, {0, 1000000}}, NULL) == 0);
}

int main(int argc, char **argv) {
    static char stack[64 * 1024];
    CHECK(argc >= 4 && argc % 2 == 0);
    CHECK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) == 0);
    for (int index = 1; index < argc - 1; index += 2)
        start_timer((int)number(argv[index]), strcmp(argv[index + 1], "onstack") == 0 ? SA_ONSTACK : 0);
    work(number(argv[argc - 1]));
    CHECK(signals > 0);
}
