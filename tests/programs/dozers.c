// dozers THREADS: so many threads work and sleep in turn, until a signal ends the process.
#include "burn.h"

#include <pthread.h>

static void *doze(void *unused) {
    while (usleep(300) == 0) SPIN(300000);
    return unused;
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    for (long left = number(argv[1]); left > 1; left--)
        CHECK(pthread_create(&(pthread_t){0}, NULL, doze, NULL) == 0);
    doze(NULL);
    return 1;
}
