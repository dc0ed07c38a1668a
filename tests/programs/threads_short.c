// threads_short COUNT: runs COUNT threads of 0.5 ms in turn, and prints the CPU seconds that their work took.
#include "burn.h"

#include <pthread.h>

static long total_us;

NOINLINE static void *short_work(void *unused) {
    long start = thread_cpu_us();
    FOR_CPU_US(500) SPIN(20000);
    total_us += thread_cpu_us() - start;
    return unused;
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    for (long left = number(argv[1]); left > 0; left--) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, short_work, NULL) == 0);
        CHECK(pthread_join(thread, NULL) == 0);
    }
    printf("%f\n", (double)total_us / 1e6);
}
