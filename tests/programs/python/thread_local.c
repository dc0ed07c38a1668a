// With -DLIBRARY, a library that keeps a thread's state as libpython does. Otherwise a program that loads
// one, and reads the state without a call into it: before a thread has used the library, and after.
#ifdef LIBRARY
#ifndef EXPORTED
#pragma GCC visibility push(hidden)
#endif
#ifdef LARGE
_Thread_local char too_large_for_the_spare_room[1 << 16];
#endif
_Thread_local void *before, *state, *after;

__attribute__((visibility("default"))) void *get_state(void) { return state; }

__attribute__((visibility("default"))) void set_state(void *value) {
    before = after = &state;
    state = value;
}
#else
#include "runtimes/python/guest/arch/thread_local.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/uio.h>
#include <unistd.h>

static struct python_thread_local variable;
static void (*set_state)(void *);

static enum target_result copy(const struct target_memory *memory, void *to, uintptr_t from, size_t size) {
    (void)memory;
    struct iovec local = {to, size}, remote = {(void *)from, size};
    return process_vm_readv(getpid(), &local, 1, &remote, 1, 0) == (ssize_t)size ? TARGET_OK
                                                                                 : TARGET_UNREADABLE;
}

static void *check(void *state) {
    static const struct target_memory memory = {.copy = copy};
    if (python_thread_local_read(&variable, &memory, pthread_self())) return NULL;
    set_state(state);
    return python_thread_local_read(&variable, &memory, pthread_self()) == (uintptr_t)state ? state : NULL;
}

int main(int count, char **arguments) {
    void *library = dlopen(arguments[count - 1], RTLD_NOW), *result = NULL;
    if (!library) return 1;
    set_state = (void (*)(void *))dlsym(library, "set_state");
    variable = python_thread_local_find((void *(*)(void))dlsym(library, "get_state"));
    pthread_t thread;
    if (variable.access == PYTHON_TLS_UNKNOWN || !check(&count) ||
        pthread_create(&thread, NULL, check, arguments) || pthread_join(thread, &result) || !result)
        return 1;
    return puts("right") < 0;
}
#endif
