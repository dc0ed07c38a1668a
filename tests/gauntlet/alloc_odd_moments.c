// Allocates in signal handlers, on a small stack too, in each round of a thread's destructors, and while the
// process exits: in a handler, in a destructor, and on a thread that runs on.
// expect: main_work
#include "burn.h"

#include "allocators.h"
#include <stdatomic.h>

WORK(main_work)

enum { SMALL_STACK = 24 * 1024, ROUNDS_OF_DESTRUCTORS = 4 };

static pthread_key_t key;
static atomic_int handled, destructed;

static void allocate_in_handler(int number) {
    (void)number;
    churn(25);
    handled++;
}

static void destruct(void *block) {
    free(block);
    churn(25);
    if (++destructed % ROUNDS_OF_DESTRUCTORS) CHECK(pthread_setspecific(key, opaque(malloc(1 << 22))) == 0);
}

static void *set_key(void *arg) {
    CHECK(pthread_setspecific(key, opaque(malloc(1 << 22))) == 0);
    return arg;
}

static void *run_on(void *arg) {
    for (;;) churn(25), usleep(100);
    return arg;
}

static void at_exit(void) { churn(25); }

__attribute__((destructor)) static void at_last(void) {
    churn(25);
    say("ok");
}

int main(void) {
    char *stack = map_memory(SMALL_STACK + getpagesize());
    CHECK(mprotect(stack, getpagesize(), PROT_NONE) == 0);
    use_signal_stack(stack + getpagesize(), SMALL_STACK);
    handle(SIGUSR1, allocate_in_handler, SA_ONSTACK);
    CHECK(raise(SIGUSR1) == 0 && handled == 1);

    handle(SIGALRM, allocate_in_handler, SA_RESTART);
    set_alarm(5000, 5000);
    main_work(NULL);
    while (handled < 3) pause();
    set_alarm(0, 0);

    CHECK(pthread_key_create(&key, destruct) == 0);
    for (int round = 0; round < 3; round++) join_thread(start_thread(set_key, NULL));
    CHECK(destructed == 3 * ROUNDS_OF_DESTRUCTORS && atexit(at_exit) == 0);
    start_thread(run_on, NULL);
}
