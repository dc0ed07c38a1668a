// For each MS of CPU time: a quarter in `minor` and the rest in `major`, in brief turns. Each further
// argument names who else does the same afterwards: a `thread`, or a `child`. With `reads`, the time goes to
// the kernel instead. Prints the CPU time that all of that took, in microseconds.
#include "burn.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/resource.h>

static long work_ms;

enum { ROUNDS = 100000 };

NOINLINE void minor(void) { SPIN(ROUNDS); }
NOINLINE void major(void) { SPIN(3 * ROUNDS); }

static void *work(void *unused) {
    FOR_CPU_MS(work_ms) {
        minor();
        major();
    }
    return unused;
}

NOINLINE void reads(void) {
    static char bytes[1 << 20];
    int zeros = open("/dev/zero", O_RDONLY);
    FOR_CPU_MS(work_ms) CHECK(read(zeros, bytes, sizeof bytes) == sizeof bytes);
}

static long cpu_us(int who) {
    struct rusage used;
    CHECK(getrusage(who, &used) == 0);
    return (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1000000 + used.ru_utime.tv_usec +
           used.ru_stime.tv_usec;
}

int main(int count, char **arguments) {
    work_ms = number(arguments[1]);
    work(NULL);
    for (int index = 2; index < count; index++) {
        pthread_t thread;
        if (strcmp(arguments[index], "reads") == 0) {
            reads();
        } else if (strcmp(arguments[index], "thread") == 0) {
            CHECK(pthread_create(&thread, NULL, work, NULL) == 0 && pthread_join(thread, NULL) == 0);
        } else {
            pid_t child = fork();
            if (child == 0) exit(work(NULL) != NULL);
            CHECK(wait_for(child) == 0);
        }
    }
    printf("%ld\n", cpu_us(RUSAGE_SELF) + cpu_us(RUSAGE_CHILDREN));
}
