// Works for 5 ms and sleeps for 2 ms, 200 times. Bursts shorter than a tick could miss dozens in a row, and
// the one sample that then carries all that time might fall into the call that sleeps.
#include "burn.h"

NOINLINE static void work(void) { BURN(5); }

NOINLINE static void rest(void) {
    usleep(2000);
    NO_TAIL_CALL();
}

int main(void) {
    for (int round = 0; round < 200; round++) {
        work();
        rest();
    }
    return 0;
}
