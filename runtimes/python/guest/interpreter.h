// The CPython that a process has loaded.
#ifndef TICKPROF_RUNTIMES_PYTHON_GUEST_INTERPRETER_H
#define TICKPROF_RUNTIMES_PYTHON_GUEST_INTERPRETER_H

#include "host.h"
#include "runtimes/python/guest/layout.h"

enum python_type {
    PYTHON_CODE,
    PYTHON_STRING,
    PYTHON_BYTES,
    PYTHON_FRAME,
    PYTHON_GENERATOR,
    PYTHON_COROUTINE,
    PYTHON_ASYNC_GENERATOR,
    PYTHON_TYPE_COUNT
};

struct python {
    const struct host *host;            // Takes the events.
    const struct python_layout *layout; // NULL where it is not supported: then only that is reported.
    uintptr_t evaluator, types[PYTHON_TYPE_COUNT];
    uintptr_t finalizer;         // Holds the state of the thread that is finalising the interpreter, or zero.
    void *(*thread_state)(void); // PyGILState_GetThisThreadState, which only reads a pthread key.
};

// An export by which a module is known to hold one.
#define PYTHON_IN_EVERY_VERSION "PyEval_EvalFrameEx"

// For such a module. It need not be relocated.
struct python python_describe(const struct host *host, const struct host_module *module);

#endif
