// bursts COUNT: works for 2 ms and sleeps for 2 ms, so many times.
#include "burn.h"

NOINLINE static void work(void) { BURN(2); }

NOINLINE static void rest(void) {
    usleep(2000);
    NO_TAIL_CALL();
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    for (long round = 0; round < number(argv[1]); round++) {
        work();
        rest();
    }
    return 0;
}
