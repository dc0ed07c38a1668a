// Receives large messages through io_uring, which copies them inside its waits. No wait may end early, with
// or without a submission or a timeout, unless a signal of the program's ends it.
// build: -l:liburing.a
// expect: receive=40
#include "burn.h"
#include <liburing.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>

enum { WAYS = 5, ROUNDS = 30, SIZE = 4 << 20 };

static char in[SIZE], out[SIZE];
static int pair[2];
static struct io_uring ring;

static void *send_all(void *unused) {
    for (int index = 0; index < WAYS * ROUNDS; index++) CHECK(write(pair[1], out, SIZE) == SIZE);
    return unused;
}

NOINLINE void receive(int way) {
    struct io_uring_cqe *done;
    unsigned count = way == 3 ? 2 : 1;
    if (way == 3) io_uring_prep_nop(io_uring_get_sqe(&ring));
    io_uring_prep_recv(io_uring_get_sqe(&ring), pair[0], in, SIZE, MSG_WAITALL);
    if (way == 2 || way == 3) CHECK(io_uring_submit_and_wait(&ring, count) == (int)count);
    if (way < 2 || way == 4) CHECK(io_uring_submit(&ring) == 1);
    if (way == 0) CHECK(io_uring_wait_cqe(&ring, &done) == 0);
    if (way == 1) CHECK(io_uring_wait_cqe_timeout(&ring, &done, &(struct __kernel_timespec){10, 0}) == 0);
    if (way == 4)
        CHECK(syscall(SYS_io_uring_enter, ring.ring_fd, 0, 1, IORING_ENTER_GETEVENTS, NULL, 0) == 0);
    CHECK(io_uring_cq_ready(&ring) == count);
    io_uring_cq_advance(&ring, count);
}

// A timeout request ends a wait for more completions than will ever come. Where the thread loses its CPU,
// if only to a hypervisor, the timeout is over before the wait has begun, and the alarm has to help. That
// takes one sleep. A second shows that the wait had ended, and was made again.
static volatile int has_rung;

static void ring_alarm(int number) { has_rung = number == SIGALRM; }

static long sleeps(void) {
    struct rusage used;
    CHECK(getrusage(RUSAGE_THREAD, &used) == 0);
    return used.ru_nvcsw;
}

static void time_out_often(void) {
    int alarms = 0;
    handle(SIGALRM, ring_alarm, 0);
    for (int round = 0; round < 4000 && alarms < 2; round++, io_uring_cq_advance(&ring, 1)) {
        struct __kernel_timespec brief = {0, 100000};
        io_uring_prep_timeout(io_uring_get_sqe(&ring), &brief, 0, 0);
        long before = sleeps();
        has_rung = 0;
        ualarm(200000, 200000);
        CHECK(io_uring_submit_and_wait(&ring, 8) == 1);
        ualarm(0, 0);
        alarms += has_rung && sleeps() - before > 1;
    }
    CHECK(alarms < 2);
}

// With SIGPROF blocked, so that a tick meets the end of the interrupted wait.
static void on_alarm(int number) { BURN(number ? 5 : 0); }

static void be_interrupted(void) {
    struct io_uring_cqe *done;
    CHECK(sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_mask = only(SIGPROF)}, NULL) ==
          0);
    for (int round = 0; round < 4; round++) {
        CHECK(setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 50000}}, NULL) == 0);
        CHECK(io_uring_wait_cqe(&ring, &done) == -EINTR);
    }
}

int main(void) {
    require(io_uring_queue_init(8, &ring, 0) == 0, "io_uring");
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    pthread_t sender = start_thread(send_all, NULL);
    for (int index = 0; index < WAYS * ROUNDS; index++) receive(index % WAYS);
    join_thread(sender);
    time_out_often();
    be_interrupted();
    say("ok");
}
