// A handler has jumped out of a wait with a mask. A later call that ends together with a tick must not let in
// what that mask let in.
// expect: after_work
#include "burn.h"
#include <poll.h>
#include <setjmp.h>

enum { DESCRIPTORS = 500, WORK_US = 200000, MAX_ROUNDS = 5000, AGAIN_US = 307 };

WORK(after_work)

static sigjmp_buf back;

static void jump_back(int number) { siglongjmp(back, number); }

static void on_alarm(int number) { (void)number; }

static void on_blocked(int number) { CHECK(number != SIGUSR1); }

static void jump_out_of_the_call(void) {
    sigset_t mask = only(SIGUSR2);
    if (!sigsetjmp(back, 1)) CHECK(kill(getpid(), SIGPROF) == 0 && sigsuspend(&mask) == 0);
}

// The alarm often comes just before or after the system call.
static void jump_out_of_a_loop(void) {
    sigset_t mask = only(SIGUSR2);
    if (!sigsetjmp(back, 1)) {
        handle(SIGALRM, jump_back, 0);
        set_alarm(20, 0);
        for (;;) ppoll(NULL, 0, &(struct timespec){0}, &mask);
    }
    handle(SIGALRM, on_alarm, 0);
}

int main(void) {
    static struct pollfd idle[DESCRIPTORS];
    int ends[2];
    CHECK(pipe(ends) == 0);
    for (int index = 0; index < DESCRIPTORS; index++) idle[index] = (struct pollfd){ends[0], POLLIN, 0};
    handle(SIGPROF, jump_back, 0);
    handle(SIGALRM, on_alarm, 0);
    handle(SIGUSR1, on_blocked, 0);
    mask_one(SIG_BLOCK, SIGPROF);
    mask_one(SIG_BLOCK, SIGUSR1);
    sigset_t blocked = only(SIGUSR1);
    long long end = thread_cpu_us() + WORK_US;
    for (int round = 0; round < MAX_ROUNDS && thread_cpu_us() < end; round++) {
        (round % 4 ? jump_out_of_a_loop : jump_out_of_the_call)();
        CHECK(kill(getpid(), SIGUSR1) == 0);
        set_alarm(10 + round % 20, AGAIN_US);
        CHECK(syscall(SYS_poll, idle, DESCRIPTORS, -1) == -1 && errno == EINTR);
        set_alarm(0, 0);
        CHECK(sigwaitinfo(&blocked, NULL) == SIGUSR1);
    }
    after_work(NULL);
    say("ok");
}
