// A linked library wraps pthread_create and finds the next one with RTLD_NEXT.
// expect: thread_work
// plugins: 1
// build: -L. -l:dl_next.1.so -Wl,-rpath,'$ORIGIN'
// not-as: static - it is linked with a shared library
#include "burn.h"
#include <dlfcn.h>

#ifdef PLUGIN
int wrapped_calls;

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *), void *arg) {
    __typeof__(&pthread_create) next = dlsym(RTLD_NEXT, "pthread_create");
    CHECK(next && next != pthread_create);
    wrapped_calls++;
    return next(thread, attributes, body, arg);
}
#else
extern int wrapped_calls;
WORK(thread_work)

int main(void) {
    join_thread(start_thread(thread_work, NULL));
    CHECK(wrapped_calls == 1);
    say("ok");
}
#endif
