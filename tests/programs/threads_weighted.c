// threads_weighted MS: three threads use MS, 2 MS and 4 MS of CPU time; the last spends half in system calls.
// Prints each thread's function and the seconds on its CPU clock.
#include "burn.h"

#include <fcntl.h>
#include <pthread.h>

static long unit_ms;

static void *print_time(const char *function) {
    printf("%s %f\n", function, (double)thread_cpu_us() / 1e6);
    return NULL;
}

NOINLINE static void read_zeros(long ms) {
    static char buffer[1 << 20];
    int zeros = open("/dev/zero", O_RDONLY);
    FOR_CPU_MS(ms) CHECK(read(zeros, buffer, sizeof buffer) > 0);
    close(zeros);
}

NOINLINE static void *one_part(__attribute__((unused)) void *unused) {
    BURN(unit_ms);
    return print_time(__func__);
}

NOINLINE static void *two_parts(__attribute__((unused)) void *unused) {
    BURN(2 * unit_ms);
    return print_time(__func__);
}

NOINLINE static void *four_parts(__attribute__((unused)) void *unused) {
    BURN(2 * unit_ms);
    read_zeros(2 * unit_ms);
    return print_time(__func__);
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    unit_ms = number(argv[1]);
    void *(*bodies[])(void *) = {one_part, two_parts, four_parts};
    pthread_t threads[3];
    for (int i = 0; i < 3; i++) CHECK(pthread_create(&threads[i], NULL, bodies[i], NULL) == 0);
    for (int i = 0; i < 3; i++) CHECK(pthread_join(threads[i], NULL) == 0);
}
