// Works for a little over a kernel tick and sleeps for 2 ms, 200 times. Shorter bursts can miss every tick.
#include "burn.h"

NOINLINE static void work(long us) { FOR_CPU_US(us) SPIN(200000); }

NOINLINE static void rest(void) {
    usleep(2000);
    NO_TAIL_CALL();
}

int main(void) {
    struct timespec tick;
    CHECK(clock_getres(CLOCK_MONOTONIC_COARSE, &tick) == 0);
    for (int round = 0; round < 200; round++) {
        work(tick.tv_nsec / 1000 + 1000);
        rest();
    }
    return 0;
}
