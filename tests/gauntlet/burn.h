// Shared by every case; include it first.
#ifndef BURN_H
#define BURN_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifndef __GLIBC__
#include "musl.h"
#endif

// Keeps a function under its own name: not inlined, cloned or merged with an identical one.
#if __has_attribute(noipa)
#define NOINLINE __attribute__((noipa))
#else
#define NOINLINE __attribute__((noinline))
#endif

#define CHECK(condition) ((condition) ? (void)0 : fail(__LINE__, #condition))

static inline __attribute__((noreturn)) void fail(int line, const char *condition) {
    dprintf(STDOUT_FILENO, "FAIL line %d: %s\n", line, condition);
    _exit(1);
}

// In the attached form, reports on the socket that the variable names, and waits there until the sampler is
// in place. A plugin has this too, since its constructors run before the executable's.
static __attribute__((constructor(101))) void wait_for_sampler(void) {
    static const char name[] = "GAUNTLET_WAIT_FD";
    char *value = getenv(name), word;
    if (!value) return;
    int channel = atoi(value);
    CHECK(unsetenv(name) == 0);
    memset(value - sizeof name, 0, sizeof name + strlen(value)); // /proc/self/environ would still show it.
    CHECK(write(channel, "?", 1) == 1 && read(channel, &word, 1) == 1 && close(channel) == 0);
}

// Prints a line at once, so that fork, exec and sudden death neither repeat nor lose it.
static inline void say(const char *line) { CHECK(puts(line) >= 0 && fflush(stdout) == 0); }

static inline long long thread_cpu_us(void) {
    struct timespec now;
    CHECK(clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now) == 0);
    return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

// SPIN and BURN are macros so that their time is charged to the function that uses them.
#define SPIN(rounds)                                                                                         \
    do {                                                                                                     \
        unsigned long state_ = 1;                                                                            \
        for (long left_ = (rounds); left_ > 0; left_--) {                                                    \
            state_ = state_ * 2654435761UL + 1;                                                              \
            __asm__ volatile("" : "+r"(state_));                                                             \
        }                                                                                                    \
    } while (0)

// Uses `ms` milliseconds of this thread's CPU time. It spins for about half of what is left between readings
// of the clock, since at each the scheduler may end the thread's turn, which on a shared core then misses
// ticks. The wall clock would not do: some cases forbid the cycle counter.
#define BURN(ms)                                                                                             \
    do {                                                                                                     \
        long long rest_ = (ms)*1000LL, end_ = thread_cpu_us() + rest_;                                       \
        do SPIN(500000 + 400 * rest_);                                                                       \
        while ((rest_ = end_ - thread_cpu_us()) > 0);                                                        \
    } while (0)

// Defines `void *name(void *)`, which burns 60 ms. Call it with NULL or start a thread on it.
#define WORK(name)                                                                                           \
    NOINLINE void *name(void *arg) {                                                                         \
        BURN(60);                                                                                            \
        return arg;                                                                                          \
    }

static inline pthread_t start_thread(void *(*body)(void *), void *arg) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, body, arg) == 0);
    return thread;
}

static inline void *join_thread(pthread_t thread) {
    void *result;
    CHECK(pthread_join(thread, &result) == 0);
    return result;
}

// Waits for a child and returns its exit status, or 128 plus the signal that killed it.
static inline int wait_for(pid_t child) {
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

// Runs `body` in a child process, and returns as wait_for does.
static inline int in_child(void *(*body)(void *)) {
    pid_t child = fork();
    if (child == 0) {
        body(NULL);
        _exit(0);
    }
    return wait_for(child);
}

// Ends the case where the machine forbids what it needs.
static inline void require(int allowed, const char *what) {
    if (allowed) return;
    dprintf(STDOUT_FILENO, "skip: this machine does not allow %s\n", what);
    _exit(0);
}

static inline sigset_t only(int number) {
    sigset_t set;
    CHECK(sigemptyset(&set) == 0 && sigaddset(&set, number) == 0);
    return set;
}

// Signals 1 to 64, as the kernel has them.
static inline unsigned long first_signals(const sigset_t *set) {
    unsigned long bits;
    memcpy(&bits, set, sizeof bits);
    return bits;
}

static inline void mask_one(int how, int number) {
    sigset_t set = only(number);
    CHECK(pthread_sigmask(how, &set, NULL) == 0);
}

static inline int is_blocked(int number) {
    sigset_t set;
    CHECK(pthread_sigmask(SIG_BLOCK, NULL, &set) == 0);
    return sigismember(&set, number);
}

static inline int is_pending(int number) {
    sigset_t set;
    CHECK(sigpending(&set) == 0);
    return sigismember(&set, number);
}

static inline void handle(int number, void (*handler)(int), int flags) {
    struct sigaction action;
    memset(&action, 0, sizeof action);
    action.sa_handler = handler;
    action.sa_flags = flags;
    CHECK(sigaction(number, &action, NULL) == 0);
}

// SIGALRM after `us`, and then every `again_us` in case the first came before the call that it is to end.
static inline void set_alarm(long us, long again_us) {
    struct itimerval times = {{again_us / 1000000, again_us % 1000000}, {us / 1000000, us % 1000000}};
    CHECK(setitimer(ITIMER_REAL, &times, NULL) == 0);
}

static inline void set_limit(int resource, rlim_t value) {
    struct rlimit limit = {value, value};
    CHECK(setrlimit(resource, &limit) == 0);
}

static inline char *map_memory(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    return (char *)memory;
}

static inline void use_signal_stack(void *memory, size_t size) {
    stack_t stack = {memory, memory ? 0 : SS_DISABLE, size};
    CHECK(sigaltstack(&stack, NULL) == 0);
}

// Past libc, where no hook sees it. Returns what the kernel does.
static inline long raw_syscall(long number, long a, long b, long c, long d) {
    register long r10 __asm__("r10") = d;
    __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(r10) : "rcx", "r11", "memory");
    return number;
}

// Switches stacks by hand.
static inline void call_on_stack(char *top, void *(*body)(void *)) {
    __asm__ volatile("mov %%rsp, %%rbx; mov %0, %%rsp; call *%1; mov %%rbx, %%rsp"
                     : "+c"(top), "+a"(body)
                     :
                     : "rbx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "memory");
}

#endif
