// Until the file "stop" exists, threads compute where a signal frame does not fit: on a small coroutine
// stack, and with a small signal stack. One of each begins only once the file "wake" exists.
#include "burn.h"

#include <pthread.h>
#include <signal.h>
#include <ucontext.h>

enum { COUNT = 4, HAS_COROUTINE = 1, IS_LATE = 2 };

static struct { char neighbour[16384], stack[2048]; } rooms[COUNT];

NOINLINE static void early_work(void) {
    for (;;) SPIN(1000);
}

NOINLINE static void late_work(void) {
    for (;;) SPIN(1001);
}

static void *run(void *argument) {
    long kind = (long)argument;
    ucontext_t coroutine;
    CHECK(getcontext(&coroutine) == 0);
    coroutine.uc_stack = (stack_t){.ss_sp = rooms[kind].stack, .ss_size = sizeof rooms[kind].stack};
    if (!(kind & HAS_COROUTINE)) CHECK(sigaltstack(&coroutine.uc_stack, NULL) == 0);
    while (kind & IS_LATE && access("wake", F_OK) != 0) usleep(50000);
    void (*work)(void) = kind & IS_LATE ? late_work : early_work;
    if (!(kind & HAS_COROUTINE)) work();
    makecontext(&coroutine, work, 0);
    setcontext(&coroutine);
    return NULL;
}

int main(void) {
    pthread_t thread;
    for (long kind = 0; kind < COUNT; kind++) CHECK(pthread_create(&thread, NULL, run, (void *)kind) == 0);
    dprintf(STDOUT_FILENO, "ready\n");
    while (access("stop", F_OK) != 0) usleep(10000);
    for (int kind = 0; kind < COUNT; kind++)
        for (size_t index = 0; index < sizeof rooms[kind].neighbour; index++)
            CHECK(!rooms[kind].neighbour[index]);
    return 0;
}
