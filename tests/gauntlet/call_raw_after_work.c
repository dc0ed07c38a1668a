// Works briefly, and then sleeps or writes through a wrapper of its own, where no shield reaches and the code
// does not show which call it was. A timer on the wall clock, which runs on into the call, cuts it short.
// expect: work
#include "burn.h"

enum { ROUNDS = 20, SIZE = 256 << 10 };

static char out[SIZE], in[SIZE];
static int ends[2];

static void *drain_slowly(void *unused) {
    while (read(ends[0], in, SIZE) > 0) usleep(500);
    return unused;
}

NOINLINE long call(long number, long a, long b, long c) { return raw_syscall(number, a, b, c, 0); }

WORK(work)

int main(void) {
    CHECK(pipe(ends) == 0);
    pthread_t drain = start_thread(drain_slowly, NULL);
    work(NULL);
    for (int round = 0; round < ROUNDS; round++) {
        SPIN(300000);
        CHECK(call(SYS_nanosleep, (long)&(struct timespec){0, 2000000}, 0, 0) == 0);
        SPIN(300000);
        CHECK(call(SYS_write, ends[1], (long)out, SIZE) == SIZE);
    }
    CHECK(close(ends[1]) == 0);
    join_thread(drain);
    say("ok");
}
