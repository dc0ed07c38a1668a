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
#include <stdbool.h>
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

// Compilers emit these only by chance.
static bool tells_the_stack_guard_from_a_variable(void) {
    static const char variable_at_minus_216[64] = "\x64\x48\x8b\x04\x25\x28\xff\xff\xff\xc3";
    static const char guard_in_rdx[64] = "\x64\x48\x8b\x14\x25\x28\0\0\0" // mov %fs:40,%rdx
                                         "\x48\x8d\x3d\0\0\0\0\xe8\0\0\0\0\x48\x8b\x00";
    return python_thread_local_find((void *(*)(void))(uintptr_t)variable_at_minus_216).access ==
               PYTHON_TLS_CALL &&
           python_thread_local_find((void *(*)(void))(uintptr_t)guard_in_rdx).access == PYTHON_TLS_INDEX;
}

int main(int count, char **arguments) {
    void *library = dlopen(arguments[count - 1], RTLD_NOW), *result = NULL;
    if (!library || !tells_the_stack_guard_from_a_variable()) return 1;
    set_state = (void (*)(void *))dlsym(library, "set_state");
    variable = python_thread_local_find((void *(*)(void))dlsym(library, "get_state"));
    pthread_t thread;
    if (variable.access == PYTHON_TLS_UNKNOWN || !check(&count) ||
        pthread_create(&thread, NULL, check, arguments) || pthread_join(thread, &result) || !result)
        return 1;
    return puts("right") < 0;
}
#endif
