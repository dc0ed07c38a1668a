// A thread with a PTHREAD_STACK_MIN stack fills nearly all of it and computes there.
// build: -Wl,-z,now
// expect: cramped_work
#include "burn.h"
#include <limits.h>

WORK(cramped_work)

static void *fill_stack(void *arg) {
#ifdef __GLIBC__
    // The C library keeps over 4 KiB for itself; what remains is too small for a signal frame.
    size_t size = PTHREAD_STACK_MIN - 6 * 1024;
#else
    // musl rounds its 2 KiB up to a page, which also holds the thread's own data.
    size_t size = PTHREAD_STACK_MIN;
#endif
    volatile char buffer[size];
    for (size_t i = 0; i < size; i++) buffer[i] = 'x';
    cramped_work(NULL);
    for (size_t i = 0; i < size; i++) CHECK(buffer[i] == 'x');
    return arg;
}

int main(void) {
    pthread_attr_t attr;
    pthread_t thread;
    CHECK(pthread_attr_init(&attr) == 0);
    CHECK(pthread_attr_setstacksize(&attr, PTHREAD_STACK_MIN) == 0);
    CHECK(pthread_create(&thread, &attr, fill_stack, NULL) == 0);
    join_thread(thread);
    say("ok");
}
