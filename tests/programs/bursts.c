// Works for 2 ms and sleeps for 2 ms, 300 times.
#include "burn.h"

NOINLINE static void work(void) { BURN(2); }

NOINLINE static void rest(void) {
    usleep(2000);
    NO_TAIL_CALL();
}

int main(void) {
    for (int round = 0; round < 300; round++) {
        work();
        rest();
    }
    return 0;
}
