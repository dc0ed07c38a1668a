// What a native function of the interpreter means to someone who reads a Python profile.
#ifndef TICKPROF_RUNTIMES_PYTHON_READER_ROLES_H
#define TICKPROF_RUNTIMES_PYTHON_READER_ROLES_H

#include <stdbool.h>

enum python_role {
    PYTHON_ROLE_OTHER = 1, // Also most code outside the interpreter.
    PYTHON_ROLE_NAMELESS,
    PYTHON_ROLE_API,         // Its name shows that it is Python's, and not of a program that embeds it.
    PYTHON_ROLE_CALL,        // Only passes a call on.
    PYTHON_ROLE_EVALUATOR,   // Runs Python frames.
    PYTHON_ROLE_INSTRUCTION, // Of the evaluator, in a build that has a function for each.
    PYTHON_ROLE_GENERATED,   // By -X perf, or by the JIT.

    // In the extension module of greenlets.
    PYTHON_ROLE_GREENLET,
    PYTHON_ROLE_GREENLET_MAYBE_ENTRY,
    PYTHON_ROLE_GREENLET_ENTRY,
    PYTHON_ROLE_GREENLET_SWITCH,
};

// `name` is NULL for a function without one.
enum python_role python_role_of(const char *name);
enum python_role python_role_in_greenlet(const char *name);

bool python_is_greenlet_module(const char *path);

#endif
