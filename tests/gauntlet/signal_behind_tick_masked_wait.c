// A wait that lets a pending signal in must run its handler, under the wait's mask, although a tick that
// falls into the call is delivered first. Through libc, syscall() and inline assembly, and last with SIGPROF.
// expect: wait_once=280
#include "burn.h"
#include <poll.h>
#include <sys/epoll.h>

enum { WAYS = 6, DESCRIPTORS = 200, ROUND_US = 40000, CALLS_PER_CLOCK_READ = 50 };

static struct pollfd idle[DESCRIPTORS];
static int epoll;
static volatile sig_atomic_t calls;

static void count(int number) {
    CHECK(is_blocked(number) && is_blocked(SIGHUP) && !is_blocked(SIGUSR2));
    calls++;
}

static long ppoll_inline(const sigset_t *mask) {
    register const sigset_t *r10 __asm__("r10") = mask;
    register long r8 __asm__("r8") = 8;
    long result;
    __asm__ volatile("mov %1, %%eax; syscall"
                     : "=&a"(result)
                     : "i"(SYS_ppoll), "D"(idle), "S"(DESCRIPTORS), "d"(0), "r"(r10), "r"(r8)
                     : "rcx", "r11", "memory");
    errno = (int)-result;
    return result < 0 ? -1 : result;
}

NOINLINE void wait_once(int way, int number) {
    sigset_t mask = only(SIGHUP);
    struct epoll_event event;
    int before = calls;
    CHECK(kill(getpid(), number) == 0 && calls == before);
    long result = way == 0   ? ppoll(idle, DESCRIPTORS, NULL, &mask)
                  : way == 1 ? syscall(SYS_ppoll, idle, DESCRIPTORS, NULL, &mask, 8)
                  : way == 2 ? ppoll_inline(&mask)
                  : way == 3 ? pselect(0, NULL, NULL, NULL, NULL, &mask)
                  : way == 4 ? epoll_pwait(epoll, &event, 1, -1, &mask)
                             : sigsuspend(&mask);
    CHECK(result == -1 && errno == EINTR && calls == before + 1);
    CHECK(is_blocked(number) && !is_blocked(SIGHUP) && is_blocked(SIGUSR2));
}

static void wait_for_a_while(int way, int number, int flags) {
    handle(number, count, flags);
    mask_one(SIG_BLOCK, number);
    for (long long end = thread_cpu_us() + ROUND_US; thread_cpu_us() < end;)
        for (int call = 0; call < CALLS_PER_CLOCK_READ; call++) wait_once(way, number);
}

int main(void) {
    int ends[2];
    CHECK(pipe(ends) == 0 && (epoll = epoll_create1(0)) >= 0);
    for (int index = 0; index < DESCRIPTORS; index++) idle[index] = (struct pollfd){ends[0], POLLIN, 0};
    mask_one(SIG_BLOCK, SIGUSR2);
    for (int way = 0; way < WAYS; way++) wait_for_a_while(way, SIGUSR1, 0);
    wait_for_a_while(0, SIGUSR1, SA_ONSTACK);
    wait_for_a_while(0, SIGPROF, 0);
    say("ok");
}
