// service DEPTH MS: prints "ready". At a byte on its input it computes for MS milliseconds on each of two
// threads, one of them DEPTH frames of 1 KB deep, and prints "done". It ends with its input.
#include "burn.h"

#include <pthread.h>

static long depth, ms;
static pthread_barrier_t barrier;

NOINLINE static void serve(void) { BURN(ms); }

NOINLINE static void descend(long left) {
    volatile char frame[1024];
    frame[0] = 0;
    left ? descend(left - 1) : serve();
    frame[1] = frame[0];
}

NOINLINE static void *early_worker(void *unused) {
    pthread_barrier_wait(&barrier);
    descend(depth);
    return unused;
}

NOINLINE static void *late_worker(void *unused) {
    pthread_setname_np(pthread_self(), "late");
    serve();
    NO_TAIL_CALL();
    return unused;
}

int main(int argc, char **argv) {
    CHECK(argc == 3);
    depth = number(argv[1]);
    ms = number(argv[2]);
    pthread_t early, late;
    pthread_barrier_init(&barrier, NULL, 2);
    CHECK(pthread_create(&early, NULL, early_worker, NULL) == 0 && pthread_setname_np(early, "early") == 0);
    dprintf(STDOUT_FILENO, "ready\n");
    CHECK(getchar() != EOF);
    pthread_barrier_wait(&barrier);
    CHECK(pthread_create(&late, NULL, late_worker, NULL) == 0);
    CHECK(pthread_join(early, NULL) == 0 && pthread_join(late, NULL) == 0);
    dprintf(STDOUT_FILENO, "done\n");
    while (getchar() != EOF) continue;
}
