// While other threads compute and sleep, a library that binds to libc first, and one with a libc of its own,
// reset every signal: in their constructors, and when called. Each also starts a thread.
// expect: other_work woken_work plugin_thread_work after_work
// plugins: 2
// not-as: static - a library that a static program loads cannot start a thread
#include "burn.h"
#include <dlfcn.h>

#ifdef PLUGIN
WORK(plugin_thread_work)

__attribute__((constructor)) static void reset_signals(void) {
    for (int number = 1; number < 32; number++) signal(number, SIG_DFL);
    BURN(20);
}

void run(void) {
    reset_signals();
    join_thread(start_thread(plugin_thread_work, NULL));
}
#else
WORK(other_work)
WORK(woken_work)
WORK(after_work)

static volatile int is_done;

static void *compute(void *unused) {
    while (!is_done) other_work(unused);
    return NULL;
}

static void *sleep_first(void *barrier) {
    pthread_barrier_wait(barrier);
    return woken_work(NULL);
}

static void call(void *library) {
    CHECK(library);
    ((void (*)(void))dlsym(library, "run"))();
}

int main(void) {
    pthread_barrier_t barrier;
    CHECK(pthread_barrier_init(&barrier, NULL, 2) == 0);
    pthread_t busy = start_thread(compute, NULL), sleeper = start_thread(sleep_first, &barrier);
#ifdef __GLIBC__
    call(dlopen("./signal_reset_by_plugin.1.so", RTLD_LAZY | RTLD_DEEPBIND));
    call(dlmopen(LM_ID_NEWLM, "./signal_reset_by_plugin.2.so", RTLD_NOW));
#else
    call(dlopen("./signal_reset_by_plugin.1.so", RTLD_NOW)); // musl has neither way.
#endif
    is_done = 1;
    pthread_barrier_wait(&barrier);
    join_thread(busy);
    join_thread(sleeper);
    after_work(NULL);
    say("ok");
}
#endif
