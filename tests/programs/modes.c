// Spends CPU time in known modes, each in a function of its own: modes MILLISECONDS WORK...
// The works take turns. It prints the kernel's share of its CPU time by getrusage.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define WORK __attribute__((noinline)) static void

enum { PAGE = 4096, PAGES = 256, TURNS_BETWEEN_CLOCKS = 32 };

static char buffer[1 << 18];
static int zeros, there[2], back[2];

static void check(int holds) {
    if (!holds) abort();
}

WORK compute(void) {
    for (volatile int step = 0; step < 200000; step++) continue;
}

WORK copy(void) {
    for (int round = 0; round < 50; round++) {
        memset(buffer, round, sizeof buffer);
        __asm__ volatile("" ::: "memory");
    }
}

WORK read_zeros(void) {
    for (int round = 0; round < 50; round++) check(read(zeros, buffer, sizeof buffer) > 0);
}

WORK short_calls(void) {
    for (int round = 0; round < 2000; round++) getppid();
}

WORK touch(void) {
    volatile char *pages =
        mmap(NULL, (size_t)PAGES * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    check(pages != MAP_FAILED);
    for (size_t page = 0; page < PAGES; page++) pages[page * PAGE] = 1;
    munmap((void *)pages, (size_t)PAGES * PAGE);
}

static void on_signal(int number) { (void)number; }

WORK signals(void) {
    for (int round = 0; round < 200; round++) raise(SIGUSR1);
}

// The kernel's work for a breakpoint leaves no trace in the registers.
WORK traps(void) {
    for (int round = 0; round < 200; round++) __asm__ volatile("int3");
}

static void *echo(void *unused) {
    for (char byte; read(there[0], &byte, 1) == 1;) check(write(back[1], &byte, 1) == 1);
    return unused;
}

WORK pipes(void) {
    pthread_t partner;
    if (!there[1]) check(!pipe(there) && !pipe(back) && !pthread_create(&partner, NULL, echo, NULL));
    char byte = 0;
    for (int round = 0; round < 50; round++)
        check(write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1);
}

static void *live_briefly(void *unused) {
    compute();
    read_zeros();
    return unused;
}

WORK threads(void) {
    pthread_t thread;
    check(!pthread_create(&thread, NULL, live_briefly, NULL) && !pthread_join(thread, NULL));
}

static const struct {
    const char *name;
    void (*run)(void);
} works[] = {
    {"compute", compute}, {"copy", copy},       {"read_zeros", read_zeros}, {"short_calls", short_calls},
    {"touch", touch},     {"signals", signals}, {"traps", traps},           {"pipes", pipes},
    {"threads", threads}};

static double seconds_of(struct timeval time) { return (double)time.tv_sec + (double)time.tv_usec / 1e6; }

int main(int count, char **arguments) {
    zeros = open("/dev/zero", O_RDONLY);
    signal(SIGUSR1, on_signal);
    signal(SIGTRAP, on_signal);
    while (clock() < atol(arguments[1]) * (CLOCKS_PER_SEC / 1000))
        for (int turn = 0; turn < TURNS_BETWEEN_CLOCKS; turn++)
            for (int given = 2; given < count; given++)
                for (size_t work = 0; work < sizeof works / sizeof *works; work++)
                    if (strcmp(arguments[given], works[work].name) == 0) works[work].run();

    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%f\n", seconds_of(usage.ru_stime) / (seconds_of(usage.ru_stime) + seconds_of(usage.ru_utime)));
}
