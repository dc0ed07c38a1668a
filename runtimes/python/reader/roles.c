#include "runtimes/python/reader/roles.h"

#include "base/memory.h"

#include <fnmatch.h>
#include <string.h>

// The first match counts. Compilers add endings such as ".cold" and ".lto_priv.0".
static const struct {
    const char *pattern;
    enum python_role role;
} roles[] = {
    {"_PyEval_EvalFrameDefault*", PYTHON_ROLE_EVALUATOR},
    {"_TAIL_CALL_*", PYTHON_ROLE_INSTRUCTION},
    {"_PyJIT_Entry", PYTHON_ROLE_GENERATED},
    {"*PyEval_Eval*", PYTHON_ROLE_CALL},
    {"_PyEval_Vector*", PYTHON_ROLE_CALL},
    {"_PyEvalFrame*", PYTHON_ROLE_CALL},
    {"_PyEval_Frame*", PYTHON_ROLE_CALL},
    {"*[vV]ector[cC]all*", PYTHON_ROLE_CALL},
    {"*PyObject_Call*", PYTHON_ROLE_CALL},
    {"_Py*Call*_StackRef*", PYTHON_ROLE_CALL},
    {"_PyObject_FastCall*", PYTHON_ROLE_CALL},
    {"_PyObject_MakeTpCall*", PYTHON_ROLE_CALL},
    {"call_function*", PYTHON_ROLE_CALL},
    {"cfunction_call*", PYTHON_ROLE_CALL},
    {"do_call_core*", PYTHON_ROLE_CALL},
    {"function_code_fastcall*", PYTHON_ROLE_CALL},
    {"py_trampoline_evaluator*", PYTHON_ROLE_CALL},
    {"Py*", PYTHON_ROLE_API},
    {"_Py*", PYTHON_ROLE_API},
};

enum python_role python_role_of(const char *name) {
    if (!name) return PYTHON_ROLE_NAMELESS;
    for (size_t index = 0; index < COUNT_OF(roles); index++)
        if (fnmatch(roles[index].pattern, name, 0) == 0) return roles[index].role;
    return PYTHON_ROLE_OTHER;
}

enum python_role python_role_in_greenlet(const char *name) {
    // g_initialstub runs in the greenlet that starts another too. Up to greenlet 1.1 it is also the entry.
    if (!name || strstr(name, "g_initialstub")) return PYTHON_ROLE_GREENLET_MAYBE_ENTRY;
    if (strstr(name, "inner_bootstrap")) return PYTHON_ROLE_GREENLET_ENTRY;
    return strstr(name, "g_switchstack") || strstr(name, "slp_") ? PYTHON_ROLE_GREENLET_SWITCH
                                                                 : PYTHON_ROLE_GREENLET;
}

bool python_is_greenlet_module(const char *path) {
    return fnmatch("*/_greenlet.*so*", path, 0) == 0 || fnmatch("*/greenlet.cpython-*.so*", path, 0) == 0;
}
