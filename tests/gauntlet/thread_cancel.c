// Cancels a sleeping thread, and busy ones at any instruction.
// expect: cleanup_work
// unseen-as: musl - cleanup_work - musl blocks the tick's signal in a thread that it has cancelled
#include "burn.h"

WORK(cleanup_work)

static void clean_up(void *unused) { cleanup_work(unused); }

static void *sleeper(void *unused) {
    pthread_cleanup_push(clean_up, unused);
    pause();
    pthread_cleanup_pop(0);
    return NULL;
}

__attribute__((noreturn)) static void *spinner(void *unused) {
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, unused);
    for (;;) SPIN(1000);
}

int main(void) {
    for (int round = 0; round < 20; round++) {
        pthread_t thread = start_thread(round ? spinner : sleeper, NULL);
        usleep(2000);
        CHECK(pthread_cancel(thread) == 0 && join_thread(thread) == PTHREAD_CANCELED);
    }
    say("ok");
}
