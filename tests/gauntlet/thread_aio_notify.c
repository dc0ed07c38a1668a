// Computes in the threads that announce the end of a request, which it uses again and again.
// Under gVisor each thread misses its last tick, so it expects less than their 360 ms.
// expect: notified_work=240
#include "burn.h"
#include <aio.h>
#include <semaphore.h>

NOINLINE void notified_work(union sigval done) {
    BURN(15); // Longer than a tick, so that chance does not decide whether a thread is seen.
    sem_post(done.sival_ptr);
}

int main(void) {
    static sem_t done;
    char byte;
    CHECK(sem_init(&done, 0, 0) == 0);
    struct aiocb request = {.aio_fildes = open("/dev/zero", O_RDONLY), .aio_buf = &byte, .aio_nbytes = 1};
    request.aio_sigevent = (struct sigevent){
        .sigev_notify = SIGEV_THREAD, .sigev_notify_function = notified_work, .sigev_value.sival_ptr = &done};
    for (int round = 0; round < 24; round++)
        CHECK(aio_read(&request) == 0 && sem_wait(&done) == 0 && aio_return(&request) == 1);
    say("ok");
}
