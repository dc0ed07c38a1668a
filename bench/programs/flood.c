// flood SAMPLES STACKS: sends itself that many of tickprof's ticks, 100,000 a second, on so many different
// stacks of 32 frames. To the runner that is what 400 busy cores are. Only under tickprof.
#include "usage.h"
#include "wire/records.h"

#include <signal.h>
#include <sys/syscall.h>

enum { FRAMES = 28, NS_PER_SAMPLE = 10000 }; // And four of main and libc.

static siginfo_t tick = {.si_signo = SIGPROF, .si_code = SI_TIMER};
static long pid;

NOINLINE static void descend(int depth, unsigned long path) {
    volatile char frame[96];
    frame[0] = 0;
    if (!depth)
        syscall(SYS_rt_tgsigqueueinfo, pid, pid, SIGPROF, &tick);
    else if (path >> depth & 1)
        descend(depth - 1, path), frame[0]++;
    else
        descend(depth - 1, path), frame[1] = 0;
}

static long now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

int main(int argc, char **argv) {
    CHECK(argc == 3);
    long samples = number(argv[1]), stacks = number(argv[2]), start_ns = now_ns();
    pid = getpid();
    tick.si_value.sival_ptr = WIRE_TIMER_COOKIE;
    for (long sent = 0; sent < samples; sent++) {
        descend(FRAMES, (unsigned long)(sent * 7919 % stacks) << 1);
        while (now_ns() - start_ns < sent * NS_PER_SAMPLE) continue;
    }
    print_cpu_time();
}
