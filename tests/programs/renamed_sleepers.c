// Threads that were renamed often, and then send some 10,000 samples of waits once there is a file "go".
#include "burn.h"

#include <pthread.h>
#include <sys/prctl.h>

enum { THREADS = 30, RENAMES = 20, SLEEPS = 330 };

static void *sleeper(void *unused) {
    for (int count = 0; count < RENAMES; count++) prctl(PR_SET_NAME, count % 2 ? "sleeper" : "starting");
    for (int count = 0; count < SLEEPS; count++) usleep(4500);
    return unused;
}

int main(void) {
    setlinebuf(stdout);
    puts("ready");
    while (access("go", F_OK) != 0) usleep(5000);
    pthread_t threads[THREADS];
    for (int index = 0; index < THREADS; index++)
        CHECK(pthread_create(&threads[index], NULL, sleeper, NULL) == 0);
    for (int index = 0; index < THREADS; index++) CHECK(pthread_join(threads[index], NULL) == 0);
    CHECK(system("exec true") == 0);
    puts("done");
}
