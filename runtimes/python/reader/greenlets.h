// A greenlet runs on its thread's own stack, right below whoever started it. What lies above its entry point
// is no caller of it, and is overwritten as others run. Its chain of Python frames is its own already.
#ifndef TICKPROF_RUNTIMES_PYTHON_READER_GREENLETS_H
#define TICKPROF_RUNTIMES_PYTHON_READER_GREENLETS_H

#include "runtimes/python/reader/roles.h"

#include <stdbool.h>
#include <stddef.h>

// The root of samples in a switch, when the stack is partly one greenlet's and partly another's.
#define PYTHON_GREENLET_SWITCH "[greenlet switch]"

struct python_greenlet {
    size_t depth; // The number of native frames that are valid. Zero on a thread's own stack.
    bool is_switching;
};

// `roles` are those of the native frames, leaf first, and `is_whole` says whether they reach a root.
// `evaluations` is the number of calls of the evaluator that the Python frames account for.
struct python_greenlet python_greenlet_find(const enum python_role *roles, size_t count, bool is_whole,
                                            size_t evaluations);

#endif
