// Runs 2,000 threads, four at a time; each lives for about a tenth of a millisecond.
// Chance decides which of them meet a tick, so it expects less than their 200 ms.
// expect: brief_work=130
#include "burn.h"

NOINLINE void *brief_work(void *arg) {
    for (long long end = thread_cpu_us() + 100; thread_cpu_us() < end;) SPIN(15000);
    return arg;
}

int main(void) {
    for (int batch = 0; batch < 500; batch++) {
        pthread_t threads[4];
        for (int i = 0; i < 4; i++) threads[i] = start_thread(brief_work, &threads[i]);
        for (int i = 0; i < 4; i++) CHECK(join_thread(threads[i]) == &threads[i]);
    }
    say("ok");
}
