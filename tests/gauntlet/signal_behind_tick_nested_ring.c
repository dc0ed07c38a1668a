// Two signals end an io_uring wait that a tick has restarted. The handler that runs first meets a tick in a
// wait of its own, and the other must still get the ring's registers.
// build: -l:liburing.a
// expect: after_work
#include "burn.h"
#include <liburing.h>
#include <poll.h>
#include <ucontext.h>

enum { ROUNDS = 3, SIZE = 32 << 20, PERIOD_NS = 80000000 };

WORK(after_work)

static void on_outer(int number, siginfo_t *info, void *context) {
    (void)number, (void)info;
    CHECK(((ucontext_t *)context)->uc_mcontext.gregs[REG_RSP] > (greg_t)context);
}

static void on_inner(int number) {
    sigset_t mask = only(SIGUSR1);
    CHECK(sigaddset(&mask, number) == 0);
    BURN(6);
    ppoll(NULL, 0, &(struct timespec){0, 1000}, &mask);
}

// Both expire in one interrupt.
static void start_timers(void) {
    struct itimerspec times = {.it_interval = {0, PERIOD_NS}};
    CHECK(clock_gettime(CLOCK_MONOTONIC, &times.it_value) == 0);
    for (int index = 0; index < 2; index++) {
        struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = index ? SIGUSR2 : SIGUSR1};
        timer_t timer;
        CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
        CHECK(timer_settime(timer, TIMER_ABSTIME, &times, NULL) == 0);
    }
}

int main(void) {
    struct io_uring ring;
    require(io_uring_queue_init(8, &ring, 0) == 0, "io_uring");
    struct sigaction outer = {.sa_sigaction = on_outer, .sa_flags = SA_SIGINFO};
    CHECK(sigaction(SIGUSR1, &outer, NULL) == 0);
    handle(SIGUSR2, on_inner, 0);
    int zero = open("/dev/zero", O_RDONLY);
    start_timers();
    for (int round = 0; round < ROUNDS; round++) {
        // The read spans a tick, and only a signal ends the wait for more completions.
        io_uring_prep_read(io_uring_get_sqe(&ring), zero, map_memory(SIZE), SIZE, 0);
        CHECK(io_uring_submit_and_wait(&ring, ROUNDS + 1) == 1);
    }
    mask_one(SIG_BLOCK, SIGUSR2);
    after_work(NULL);
    say("ok");
}
