// Reads the thread-local variable that a function of another module returns, in a signal handler. Calling the
// function will not do in a shared library: it then asks the loader, which may allocate or take a lock.
#ifndef TICKPROF_RUNTIMES_PYTHON_GUEST_ARCH_THREAD_LOCAL_H
#define TICKPROF_RUNTIMES_PYTHON_GUEST_ARCH_THREAD_LOCAL_H

#include "target.h"

struct python_thread_local {
    enum {
        PYTHON_TLS_UNKNOWN,
        PYTHON_TLS_CALL,       // The function is safe to call.
        PYTHON_TLS_INDEX,      // It uses __tls_get_addr.
        PYTHON_TLS_DESCRIPTOR, // It was built with -mtls-dialect=gnu2.
    } access;
    void *(*function)(void);
    uintptr_t argument; // The address of what it gives the loader.
    int32_t offset;     // What it adds to the answer.
};

// From the function's code. Its module need not be relocated.
struct python_thread_local python_thread_local_find(void *(*function)(void));

// For the calling thread, whose pthread_self is `handle`. Zero where it has never used the module's
// variables. The result is only a candidate, since the thread may have been interrupted in the loader.
uintptr_t python_thread_local_read(const struct python_thread_local *variable,
                                   const struct target_memory *memory, uintptr_t handle);

#endif
