// Loads, runs and unloads the libpython that it is given, so many times. Meanwhile two threads are busy that
// must keep out of it: one of libc's, and one that has the main thread's thread pointer.
#include "../burn.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>

static const char script[] = "def embedded():\n"
                             "    for _ in range(300000): pass\n"
                             "embedded()\n";

static volatile unsigned long turns;

NOINLINE int stranger(void *unused) {
    (void)unused;
    for (;;) turns++;
    return 0;
}

NOINLINE void *bystander(void *unused) {
    for (;;) turns++;
    return unused;
}

int main(int count, char **arguments) {
    static _Alignas(16) char stack[1 << 16];
    pthread_t thread;
    if (count != 3 || pthread_create(&thread, NULL, bystander, NULL) ||
        clone(stranger, stack + sizeof stack, CLONE_VM | CLONE_THREAD | CLONE_SIGHAND, NULL) < 0)
        return 1;
    for (long left = strtol(arguments[2], NULL, 10); left; left--) {
        void *library = dlopen(arguments[1], RTLD_NOW);
        if (!library) return 2;
        ((void (*)(void))dlsym(library, "Py_Initialize"))();
        if (((int (*)(const char *))dlsym(library, "PyRun_SimpleString"))(script)) return 3;
        ((void (*)(void))dlsym(library, "Py_Finalize"))();
        if (dlclose(library) || dlopen(arguments[1], RTLD_NOW | RTLD_NOLOAD)) return 4;
    }
    return 0;
}
