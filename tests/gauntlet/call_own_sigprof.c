// Begins to handle SIGPROF while a thread sleeps, and sends it there. Before that, a child keeps reading a
// signalfd for all signals. It computes between frequent calls.
// expect: after_work
#include "burn.h"
#include <sys/signalfd.h>

WORK(after_work)

static int ends[2];

static void wake(int number) { CHECK(write(ends[1], &number, 1) == 1); }

static void *sleep_in_read(void *unused) {
    char byte;
    CHECK(read(ends[0], &byte, 1) == 1);
    return unused;
}

NOINLINE void between_calls(void) { SPIN(100000); }

static void *read_signals(void *unused) {
    sigset_t all;
    struct signalfd_siginfo taken;
    CHECK(sigfillset(&all) == 0 && sigprocmask(SIG_BLOCK, &all, NULL) == 0);
    int descriptor = signalfd(-1, &all, SFD_NONBLOCK);
    for (long long end = thread_cpu_us() + 60000; thread_cpu_us() < end;)
        for (int call = 0; call < 100; call++) CHECK(read(descriptor, &taken, sizeof taken) == -1);
    return unused;
}

int main(void) {
    CHECK(in_child(read_signals) == 0 && pipe(ends) == 0);
    pthread_t sleeper = start_thread(sleep_in_read, NULL);
    usleep(50000);
    handle(SIGPROF, wake, SA_RESTART);
    CHECK(pthread_kill(sleeper, SIGPROF) == 0);
    join_thread(sleeper);
    for (long long end = thread_cpu_us() + 200000; thread_cpu_us() < end; between_calls())
        CHECK(write(ends[1], "", 0) == 0);
    after_work(NULL);
    say("ok");
}
