// Spends its time entering and leaving waits: through libc, syscall() and inline assembly, with and without a
// mask, and then with a handler for SIGPROF. No signal is sent, so none may end in EINTR.
// expect: wait_once=120
#include "burn.h"
#include <linux/futex.h>
#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>

enum { WAYS = 9, DESCRIPTORS = 200, ROUND_US = 30000, ROUND_CALLS = 1000 };

static struct pollfd idle[DESCRIPTORS];
static int epoll;

static long poll_inline(void) {
    long result;
    __asm__ volatile("mov %1, %%eax; syscall"
                     : "=a"(result)
                     : "i"(SYS_poll), "D"(idle), "S"(DESCRIPTORS), "d"(0)
                     : "rcx", "r11", "memory");
    return result;
}

NOINLINE void wait_once(int way) {
    const struct timespec brief = {0, 1000};
    sigset_t mask = only(SIGHUP);
    struct epoll_event event;
    struct timespec end;
    sem_t never;
    int word = 0;
    if (way == 0) CHECK(poll(idle, DESCRIPTORS, 0) == 0);
    if (way == 1) CHECK(ppoll(idle, DESCRIPTORS, &brief, &mask) == 0);
    if (way == 2) CHECK(syscall(SYS_poll, idle, DESCRIPTORS, 0) == 0);
    if (way == 3) CHECK(poll_inline() == 0);
    if (way == 4) CHECK(usleep(1) == 0);
    if (way == 5) CHECK(epoll_pwait(epoll, &event, 1, 0, &mask) == 0);
    if (way == 6) CHECK(sigtimedwait(&mask, NULL, &brief) == -1 && errno == EAGAIN);
    if (way == 7) CHECK(syscall(SYS_futex, &word, FUTEX_WAIT, 0, &brief) == -1 && errno == ETIMEDOUT);
    if (way != 8) return;
    CHECK(sem_init(&never, 0, 0) == 0 && clock_gettime(CLOCK_REALTIME, &end) == 0);
    end.tv_nsec += end.tv_nsec < 999000000 ? 20000 : 0;
    CHECK(sem_timedwait(&never, &end) == -1 && errno == ETIMEDOUT);
}

static void wait_in_every_way(void) {
    for (int way = 0; way < WAYS; way++) {
        long long end = thread_cpu_us() + ROUND_US;
        for (int calls = 0; calls < ROUND_CALLS * (way < 4 ? 10 : 1) && thread_cpu_us() < end; calls++)
            wait_once(way);
    }
}

int main(void) {
    int ends[2];
    CHECK(pipe(ends) == 0 && (epoll = epoll_create1(0)) >= 0);
    for (int index = 0; index < DESCRIPTORS; index++) idle[index] = (struct pollfd){ends[0], POLLIN, 0};
    wait_in_every_way();
    handle(SIGPROF, _exit, 0);
    wait_in_every_way();
    say("ok");
}
