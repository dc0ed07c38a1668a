// companion [FAULT]: allocates and computes on two threads and in a child, to run beside another tool.
// With FAULT, it only commits that, for a sanitizer to find.
#include "burn.h"

#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>

enum { WORK_MS = 100 };

static void *volatile block;
static volatile int unguarded = INT_MAX;

NOINLINE static void churn(void) {
    FOR_CPU_MS(WORK_MS) {
        for (size_t size = 1; size < 100000; size += size / 64 + 1) {
            char *volatile memory = malloc(size);
            memory[size - 1] = 1;
            free(memory);
        }
    }
}

NOINLINE static void compute(void) { BURN(WORK_MS); }

NOINLINE static void *work(void *unused) {
    churn();
    compute();
    return unused;
}

// ThreadSanitizer can miss two writes at one instant. Relaxed atomics keep them apart, and order nothing.
static void *race(void *unused) {
    static int arrived, has_written;
    if (__atomic_fetch_add(&arrived, 1, __ATOMIC_RELAXED))
        while (!__atomic_load_n(&has_written, __ATOMIC_RELAXED)) sched_yield();
    unguarded = 0;
    __atomic_store_n(&has_written, 1, __ATOMIC_RELAXED);
    return unused;
}

static void on_two_threads(void *(*function)(void *)) {
    pthread_t other;
    CHECK(pthread_create(&other, NULL, function, NULL) == 0);
    function(NULL);
    CHECK(pthread_join(other, NULL) == 0);
}

NOINLINE static void commit(const char *fault) {
    block = malloc(8);
    if (strcmp(fault, "overflow") == 0) ((volatile char *)block)[8] = 1;
    if (strcmp(fault, "leak") == 0)
        for (int count = 0; count < 100; count++) block = malloc(8);
    if (strcmp(fault, "race") == 0) on_two_threads(race);
    if (strcmp(fault, "arithmetic") == 0) unguarded = unguarded + 1;
    if (strcmp(fault, "segv") == 0) raise(SIGSEGV);
    free(block);
}

int main(int argc, char **argv) {
    if (argc > 1) {
        commit(argv[1]);
        return 0;
    }
    on_two_threads(work);
    pid_t child = fork();
    if (child == 0) {
        work(NULL);
        execl("/bin/echo", "echo", "child", NULL);
        _exit(1);
    }
    printf("parent saw %d\n", wait_for(child));
    return 0;
}
