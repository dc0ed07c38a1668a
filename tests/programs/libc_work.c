// Usage: libc_work MODE MS. Spends that much CPU time inside libc: sorting in the main thread ("main"), in
// another ("thread") or in a signal handler ("handler"), formatting numbers ("format") or copying ("copy").
#include "burn.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>

static long duration_ms;

NOINLINE static int compare(const void *left, const void *right) {
    return *(const int *)left - *(const int *)right;
}

NOINLINE static void *sort(void *argument) {
    static int numbers[2000];
    FOR_CPU_MS(duration_ms) {
        for (int i = 0; i < 2000; i++) numbers[i] = i * 7919 % 2003;
        qsort(numbers, 2000, sizeof *numbers, compare);
    }
    return argument;
}

NOINLINE static void format(void) {
    static char text[512];
    FOR_CPU_MS(duration_ms) for (int i = 1; i < 100; i++) snprintf(text, sizeof text, "%f", 1e300 / i);
}

NOINLINE static void copy(void) {
    static char from[1 << 20], to[1 << 20];
    void *(*volatile never_inlined)(void *, const void *, size_t) = memcpy;
    FOR_CPU_MS(duration_ms) never_inlined(to, from, sizeof to);
}

NOINLINE static void handle(int number) {
    (void)number;
    sort(NULL);
    NO_TAIL_CALL();
}

int main(int count, char **arguments) {
    CHECK(count == 3);
    const char *mode = arguments[1];
    duration_ms = number(arguments[2]);
    pthread_t thread;
    if (strcmp(mode, "main") == 0) sort(NULL);
    if (strcmp(mode, "thread") == 0)
        CHECK(pthread_create(&thread, NULL, sort, NULL) == 0 && pthread_join(thread, NULL) == 0);
    if (strcmp(mode, "handler") == 0) CHECK(signal(SIGUSR1, handle) != SIG_ERR && raise(SIGUSR1) == 0);
    if (strcmp(mode, "format") == 0) format();
    if (strcmp(mode, "copy") == 0) copy();
    return 0;
}
