// The functions that the hooks stand in front of, and the form of a hook. start.c fills in the array, before
// any hook can be called.
#ifndef TICKPROF_COMPANIONS_WAITS_FORWARD_H
#define TICKPROF_COMPANIONS_WAITS_FORWARD_H

#include "wire/waits.h"

#include <stdbool.h>

// The first are hooked but never wait, and the second are only called.
// clang-format off
#define FORWARD_QUICK_CALLS(X)                                                                               \
    X(pthread_mutex_init, _) X(mtx_init, _) X(pthread_rwlock_init, _) X(pthread_spin_init, _)                \
    X(pthread_mutex_destroy, _) X(mtx_destroy, _) X(pthread_rwlock_destroy, _) X(pthread_spin_destroy, _) \
    X(pthread_cond_signal, _)
#define FORWARD_TRIES(X)                                                                                     \
    X(pthread_mutex_trylock, _) X(mtx_trylock, _) X(pthread_spin_trylock, _)                                 \
    X(pthread_rwlock_tryrdlock, _) X(pthread_rwlock_trywrlock, _)

#define FORWARD_ENUMERATOR(name, kind) FORWARD_##name,
enum forward {
    WIRE_LIBC_CALLS(FORWARD_ENUMERATOR) FORWARD_QUICK_CALLS(FORWARD_ENUMERATOR) FORWARD_TRIES(FORWARD_ENUMERATOR)
    FORWARD_syscall, FORWARD_old_cond_wait, FORWARD_old_cond_timedwait, FORWARD_COUNT
};
// clang-format on

// Every one of them takes its arguments in integer registers, so one type passes on whatever it was given.
#define ANY_PARAMETERS long a, long b, long c, long d, long e, long f
#define ANY_ARGUMENTS a, b, c, d, e, f
typedef long any_function(ANY_PARAMETERS);

#define HIDDEN __attribute__((visibility("hidden")))

// The C name differs from the symbol, for which libc's headers have another type.
#define HOOK_AS(name, ...)                                                                                   \
    long hook_##name(__VA_ARGS__) __asm__(#name) HIDDEN;                                                     \
    long hook_##name(__VA_ARGS__)

extern HIDDEN void *forward_functions[FORWARD_COUNT];

#define NEXT(name) ((any_function *)forward_functions[FORWARD_##name])

#endif
