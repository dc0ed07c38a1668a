// A wait lets two signals in behind a tick. The handler that runs first meets ticks in waits of its own, and
// the other must still get the outer wait's registers.
// expect: after_work
#include "burn.h"
#include <poll.h>
#include <ucontext.h>

enum { DESCRIPTORS = 500, WORK_US = 200000, NESTED_US = 20000, MAX_NESTINGS = 5 };

WORK(after_work)

static struct pollfd idle[DESCRIPTORS];
static volatile sig_atomic_t outer_calls, nestings;
static volatile long long began_us;
static volatile greg_t outer_stack_pointer;

static void on_outer(int number, siginfo_t *info, void *context) {
    (void)number, (void)info;
    greg_t pointer = ((ucontext_t *)context)->uc_mcontext.gregs[REG_RSP];
    if (outer_calls++ == 0) outer_stack_pointer = pointer;
    CHECK(pointer == outer_stack_pointer);
}

static void on_innermost(int number) { (void)number; }

static long long last_tick_us(void) {
    struct timespec now;
    CHECK(clock_gettime(CLOCK_MONOTONIC_COARSE, &now) == 0);
    return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

// Only a wait that has met a tick is of interest.
static void on_inner(int number) {
    if (last_tick_us() == began_us || nestings == MAX_NESTINGS) return;
    nestings++;
    sigset_t mask = only(SIGUSR1);
    CHECK(sigaddset(&mask, number) == 0);
    for (long long end = thread_cpu_us() + NESTED_US; thread_cpu_us() < end;)
        CHECK(kill(getpid(), SIGURG) == 0 && ppoll(idle, DESCRIPTORS, NULL, &mask) == -1);
}

int main(void) {
    int ends[2], rounds = 0;
    struct sigaction outer = {.sa_sigaction = on_outer, .sa_flags = SA_SIGINFO};
    CHECK(pipe(ends) == 0 && sigaction(SIGUSR1, &outer, NULL) == 0);
    for (int index = 0; index < DESCRIPTORS; index++) idle[index] = (struct pollfd){ends[0], POLLIN, 0};
    handle(SIGUSR2, on_inner, 0);
    handle(SIGURG, on_innermost, 0);
    mask_one(SIG_BLOCK, SIGUSR1);
    mask_one(SIG_BLOCK, SIGUSR2);
    mask_one(SIG_BLOCK, SIGURG);
    sigset_t mask = only(SIGURG);
    for (long long end = thread_cpu_us() + WORK_US; thread_cpu_us() < end;) {
        CHECK(kill(getpid(), SIGUSR1) == 0 && kill(getpid(), SIGUSR2) == 0);
        began_us = last_tick_us();
        CHECK(ppoll(idle, DESCRIPTORS, NULL, &mask) == -1 && outer_calls == ++rounds);
    }
    after_work(NULL);
    say("ok");
}
