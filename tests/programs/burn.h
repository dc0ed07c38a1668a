// What the test programs share: checks, and work of a known CPU time.
#ifndef TICKPROF_TESTS_BURN_H
#define TICKPROF_TESTS_BURN_H

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

// Keeps a function under its own name: not inlined, cloned or merged with an identical one.
#if __has_attribute(noipa)
#define NOINLINE __attribute__((noipa))
#else
#define NOINLINE __attribute__((noinline))
#endif

// After a call, keeps the caller's frame on the stack.
#define NO_TAIL_CALL() __asm__ volatile("")

#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))

static inline __attribute__((noreturn)) void check_failed(const char *file, int line, const char *condition) {
    dprintf(STDERR_FILENO, "%s:%d: failed: %s\n", file, line, condition);
    _exit(99);
}

static inline long clock_us(clockid_t clock) {
    struct timespec now;
    CHECK(clock_gettime(clock, &now) == 0);
    return now.tv_sec * 1000000L + now.tv_nsec / 1000;
}

static inline long thread_cpu_us(void) { return clock_us(CLOCK_THREAD_CPUTIME_ID); }

// These are macros so that their time belongs to the function that uses them.
#define SPIN(rounds)                                                                                         \
    for (unsigned long left_ = (rounds), state_ = 1; left_ > 0; left_--) {                                   \
        state_ = state_ * 2654435761UL + 1;                                                                  \
        __asm__ volatile("" : "+r"(state_));                                                                 \
    }

// Repeats the next statement for `us` microseconds of this thread's CPU time. It goes by the wall clock,
// which is never the slower one, and reads the CPU clock only to see what is left. At each such reading the
// scheduler may end the thread's turn: on a shared core it then misses ticks, and one late sample carries all
// that time.
#define FOR_CPU_US(us)                                                                                       \
    for (long end_ = thread_cpu_us() + (us), rest_; (rest_ = end_ - thread_cpu_us()) > 0;)                   \
        for (long until_ = clock_us(CLOCK_MONOTONIC) + rest_; clock_us(CLOCK_MONOTONIC) < until_;)

#define FOR_CPU_MS(ms) FOR_CPU_US(1000L * (ms))
#define BURN(ms) FOR_CPU_MS(ms) SPIN(200000)

static inline long number(const char *text) { return strtol(text, NULL, 10); }

// Returns a child's exit code, or 128 plus the signal that killed it.
static inline int wait_for(pid_t child) {
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

#endif
