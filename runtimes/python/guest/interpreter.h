// The CPython that a process has loaded.
#ifndef TICKPROF_RUNTIMES_PYTHON_GUEST_INTERPRETER_H
#define TICKPROF_RUNTIMES_PYTHON_GUEST_INTERPRETER_H

#include "host.h"
#include "runtimes/python/guest/arch/thread_local.h"
#include "runtimes/python/guest/layout.h"

enum python_type {
    PYTHON_CODE,
    PYTHON_STRING,
    PYTHON_BYTES,
    PYTHON_DICT,
    PYTHON_FRAME,
    PYTHON_GENERATOR,
    PYTHON_COROUTINE,
    PYTHON_ASYNC_GENERATOR,
    PYTHON_TYPE_COUNT
};

// The start of PyHash_FuncDef.
struct python_hash_definition {
    int64_t (*hash)(const void *bytes, int64_t size);
};

struct python {
    const struct host *host;     // Takes the events.
    struct python_layout layout; // Its `minor` is zero where it is not supported: then only that is reported.
    uintptr_t evaluator, types[PYTHON_TYPE_COUNT];
    uintptr_t finalizer; // Holds the state of the thread that is finalising the interpreter, or zero.

    // What PyGILState_GetThisThreadState returns. Up to 3.14 that only reads a pthread key.
    struct python_thread_local thread_state;

    // PyHash_GetFuncDef, or NULL. Neither it nor the function that it gives changes anything.
    const struct python_hash_definition *(*hash_definition)(void);
};

// An export by which a module is known to hold one.
#define PYTHON_IN_EVERY_VERSION "PyEval_EvalFrameEx"

// For such a module. It need not be relocated.
struct python python_describe(const struct host *host, const struct host_module *module);

#endif
