// Usage: renamed MS
// Threads that work under several names. Each part takes MS of CPU time, or a multiple.
#include "burn.h"

#include <pthread.h>
#include <sys/prctl.h>

static long unit_ms;

static NOINLINE void resize(void) { BURN(unit_ms); }
static NOINLINE void encode(void) { BURN(unit_ms); }
static NOINLINE void heir_work(void) { BURN(unit_ms); }
static NOINLINE void child_work(void) { BURN(unit_ms); }
static NOINLINE void tiny_job(void) { SPIN(2000); }

static void *heir(void *unused) {
    heir_work();
    return unused;
}

static void *worker(void *unused) {
    for (int round = 0; round < 2; round++) {
        pthread_setname_np(pthread_self(), "job-resize");
        resize();
        prctl(PR_SET_NAME, "job-encode");
        encode();
    }

    // The creator has its next name before the new thread runs.
    pthread_t thread;
    prctl(PR_SET_NAME, "pool");
    CHECK(pthread_create(&thread, NULL, heir, NULL) == 0);
    prctl(PR_SET_NAME, "forker");
    CHECK(pthread_join(thread, NULL) == 0);
    pid_t child = fork();
    if (child == 0) {
        child_work();
        _exit(0);
    }
    CHECK(wait_for(child) == 0);

    FOR_CPU_MS(2 * unit_ms) {
        prctl(PR_SET_NAME, "tiny");
        tiny_job();
        prctl(PR_SET_NAME, "between");
    }
    prctl(PR_SET_NAME, "retired");
    return unused;
}

int main(int count, char **arguments) {
    CHECK(count == 2);
    unit_ms = number(arguments[1]);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, worker, NULL) == 0);
    return pthread_join(thread, NULL);
}
