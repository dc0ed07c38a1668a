// Computes in a SIGEV_THREAD timer callback, on a thread that the C library creates itself.
// build: -lrt
// expect: callback_work=200
#include "burn.h"
#include <semaphore.h>

NOINLINE void callback_work(union sigval done) {
    BURN(200);
    CHECK(sem_post(done.sival_ptr) == 0);
}

int main(void) {
    static sem_t done;
    CHECK(sem_init(&done, 0, 0) == 0);
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD, .sigev_notify_function = callback_work, .sigev_value.sival_ptr = &done};
    timer_t timer;
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value = {0, 1000000}}, NULL) == 0);
    CHECK(sem_wait(&done) == 0 && timer_delete(timer) == 0);
    say("ok");
}
