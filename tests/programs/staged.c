// staged STEP...: takes each step in turn, so that a test can act between them.
#include "burn.h"

#include <string.h>
#include <sys/syscall.h>

NOINLINE static void early(long ms) { BURN(ms); }

NOINLINE static void late(long ms) { BURN(ms); }

// Each sample takes much room in the pool.
NOINLINE static void bulky(long ms) {
    char frame[900 * 1024];
    __asm__ volatile("" : : "r"(frame) : "memory");
    BURN(ms);
}

// So does its crash.
NOINLINE static void doomed(long ms) {
    char frame[900 * 1024];
    __asm__ volatile("" : : "r"(frame) : "memory");
    BURN(ms);
    abort();
}

// Each sample takes much room in the profile, for no two stacks are alike.
NOINLINE static void wander(int depth) {
    if (depth == 0) {
        SPIN(200000);
    } else if (random() % 2) {
        wander(depth - 1);
        __asm__ volatile("nop");
    } else {
        wander(depth - 1);
        __asm__ volatile("nop; nop");
    }
}

static void varied(long ms) { FOR_CPU_MS(ms) wander(400); }

static void spawn(long count) {
    while (count-- > 0) CHECK(system("exec true") == 0);
}

static void await_go(long unused) {
    (void)unused;
    while (access("go", F_OK) != 0) usleep(5000);
}

// The kernel numbers each process's timers from 0.
static void count_timers(long most) {
    int armed = 0;
    struct itimerspec setting;
    for (long timer = 0; timer < most; timer++)
        armed += syscall(SYS_timer_gettime, timer, &setting) == 0 && setting.it_value.tv_nsec != 0;
    printf("%d armed\n", armed);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*take)(long amount);
    } steps[] = {{"early", early}, {"late", late},      {"bulky", bulky},         {"varied", varied},
                 {"spawn", spawn}, {"await", await_go}, {"timers", count_timers}, {"doomed", doomed}};
    setlinebuf(stdout);
    for (int index = 1; index < argc; index++) {
        const char *amount = argv[index] + strcspn(argv[index], "0123456789");
        for (size_t step = 0; step < sizeof steps / sizeof *steps; step++)
            if (strstr(argv[index], steps[step].name)) steps[step].take(number(amount));
        puts(argv[index]);
    }
}
