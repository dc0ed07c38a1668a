// introspector idle|busy: has handlers, masks, timers and signal stacks of its own, in two threads. For each
// line of its input, both print what the kernel has of those.
#include "burn.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/syscall.h>

static sem_t asked, answered;
static bool is_busy;

static void ignore(int signal) { (void)signal; }

// Past any hook, which could show something else.
static void ask_kernel(long wanted, long first, void *second, void *third) {
    static volatile long hidden;
    hidden = wanted;
    long number = hidden;
    register long size __asm__("r10") = sizeof(long);
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third), "r"(size)
                     : "rcx", "r11", "memory");
    CHECK(number == 0);
}

static void describe(void) {
    unsigned long words[4] = {0};
    for (int signal = 1; signal <= 64; signal++) {
        ask_kernel(SYS_rt_sigaction, signal, NULL, words);
        if (words[0]) printf("%d: %lx %lx %lx %lx, ", signal, words[0], words[1], words[2], words[3]);
    }
    stack_t stack = {0};
    ask_kernel(SYS_sigaltstack, 0, &stack, NULL);
    ask_kernel(SYS_rt_sigprocmask, SIG_BLOCK, NULL, words);
    printf("stack %p %x %zu, mask %lx; ", stack.ss_sp, stack.ss_flags, stack.ss_size, words[0]);
}

NOINLINE static void *work(void *unused) {
    for (;;) {
        while (is_busy && sem_trywait(&asked) != 0) SPIN(100000);
        if (!is_busy) CHECK(sem_wait(&asked) == 0);
        describe();
        sem_post(&answered);
    }
    return unused;
}

int main(int argc, char **argv) {
    static char stack[64 * 1024];
    CHECK(argc == 2 && sem_init(&asked, 0, 0) == 0 && sem_init(&answered, 0, 0) == 0);
    is_busy = strcmp(argv[1], "busy") == 0;
    struct sigaction action = {.sa_handler = ignore, .sa_flags = SA_ONSTACK};
    CHECK(sigaddset(&action.sa_mask, SIGHUP) == 0 && sigaction(SIGUSR1, &action, NULL) == 0);
    CHECK(signal(SIGPROF, ignore) != SIG_ERR && signal(SIGPIPE, SIG_IGN) != SIG_ERR);
    timer_t timer;
    CHECK(timer_create(CLOCK_MONOTONIC, NULL, &timer) == 0);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, work, NULL) == 0);
    CHECK(sigprocmask(SIG_BLOCK, &action.sa_mask, NULL) == 0);
    CHECK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) == 0);
    for (char line; read(STDIN_FILENO, &line, 1) == 1; fflush(stdout)) {
        CHECK(sem_post(&asked) == 0 && sem_wait(&answered) == 0);
        describe();
        puts("");
    }
    return 0;
}
