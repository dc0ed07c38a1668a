// Spends CPU time in known modes, each in a function of its own: modes MILLISECONDS WORK...
// The works take turns. With `confined` first, a seccomp filter kills it for clock_gettime.
#include "burn.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

enum { PAGE = 4096, PAGES = 256, TURNS_BETWEEN_CLOCKS = 32 };

static char buffer[1 << 18];
static int zeros, there[2], back[2];

NOINLINE static void compute(void) { SPIN(200000); }

NOINLINE static void copy(void) {
    for (int round = 0; round < 50; round++) {
        memset(buffer, round, sizeof buffer);
        __asm__ volatile("" ::: "memory");
    }
}

NOINLINE static void read_zeros(void) {
    for (int round = 0; round < 50; round++) CHECK(read(zeros, buffer, sizeof buffer) > 0);
}

NOINLINE static void short_calls(void) {
    for (int round = 0; round < 2000; round++) getppid();
}

NOINLINE static void touch(void) {
    volatile char *pages =
        mmap(NULL, (size_t)PAGES * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    for (size_t page = 0; page < PAGES; page++) pages[page * PAGE] = 1;
    munmap((void *)pages, (size_t)PAGES * PAGE);
}

static void on_signal(int number) { (void)number; }

NOINLINE static void signals(void) {
    for (int round = 0; round < 200; round++) raise(SIGUSR1);
}

// The kernel's work for a breakpoint leaves no trace in the registers.
NOINLINE static void traps(void) {
    for (int round = 0; round < 200; round++) __asm__ volatile("int3");
}

static void *echo(void *unused) {
    for (char byte; read(there[0], &byte, 1) == 1;) CHECK(write(back[1], &byte, 1) == 1);
    return unused;
}

NOINLINE static void pipes(void) {
    pthread_t partner;
    if (!there[1]) CHECK(!pipe(there) && !pipe(back) && !pthread_create(&partner, NULL, echo, NULL));
    char byte = 0;
    for (int round = 0; round < 50; round++)
        CHECK(write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1);
}

static void *live_briefly(void *unused) {
    compute();
    read_zeros();
    return unused;
}

NOINLINE static void threads(void) {
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, live_briefly, NULL) && !pthread_join(thread, NULL));
}

static const struct {
    const char *name;
    void (*run)(void);
} works[] = {
    {"compute", compute}, {"copy", copy},       {"read_zeros", read_zeros}, {"short_calls", short_calls},
    {"touch", touch},     {"signals", signals}, {"traps", traps},           {"pipes", pipes},
    {"threads", threads}};

static void confine(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_clock_gettime, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                &(struct sock_fprog){sizeof rules / sizeof *rules, rules}) == 0);
}

static long used_ms(void) {
    struct rusage usage;
    CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
    return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000 +
           (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1000;
}

int main(int argc, char **argv) {
    CHECK(argc > 2);
    zeros = open("/dev/zero", O_RDONLY);
    signal(SIGUSR1, on_signal);
    signal(SIGTRAP, on_signal);
    if (strcmp(argv[2], "confined") == 0) confine();
    while (used_ms() < atol(argv[1]))
        for (int turn = 0; turn < TURNS_BETWEEN_CLOCKS; turn++)
            for (int given = 2; given < argc; given++)
                for (size_t work = 0; work < sizeof works / sizeof *works; work++)
                    if (strcmp(argv[given], works[work].name) == 0) works[work].run();
}
