#include "runtimes/python/guest/interpreter.h"

#include "common/bare/bytes.h"

#define EVALUATOR "_PyEval_EvalFrameDefault"

static const char *const type_names[PYTHON_TYPE_COUNT] = {
    [PYTHON_CODE] = "PyCode_Type",
    [PYTHON_STRING] = "PyUnicode_Type",
    [PYTHON_BYTES] = "PyBytes_Type",
    [PYTHON_FRAME] = "PyFrame_Type",
    [PYTHON_GENERATOR] = "PyGen_Type",
    [PYTHON_COROUTINE] = "PyCoro_Type",
    [PYTHON_ASYNC_GENERATOR] = "PyAsyncGen_Type",
};

// Zero for a version or build whose layout we do not know.
static unsigned minor_version(const struct host *host, const struct dl_phdr_info *module) {
    static const char *const other_builds[] = {"_Py_NegativeRefcount", "_Py_ForgetReference",
                                               "_Py_DecRefShared"}; // Debug, traced, free-threaded.
    for (size_t index = 0; index < COUNT_OF(other_builds); index++)
        if (host->find_export(module, other_builds[index])) return 0;

    enum { FINAL_RELEASE = 0xf0 };
    const unsigned long *version = host->find_export(module, "Py_Version"); // New in 3.11.
    if (version) return *version >> 24 == 3 && (*version & 0xff) == FINAL_RELEASE ? *version >> 16 & 0xff : 0;
    if (host->find_export(module, "PyCode_GetVarnames")) return 0; // 3.11 or later, with some exports hidden.
    return host->find_export(module, "Py_NewRef") ? 10 : host->find_export(module, "PyFrame_GetBack") ? 9 : 0;
}

// An executable that refers to a library's variable gets a copy, which the library then uses too.
static uintptr_t find_variable(const struct host *host, const struct host_module *module, const char *name) {
    void *copy = host->find_export(module->executables_exports, name);
    return (uintptr_t)(copy ? copy : host->find_export(module->exports, name));
}

// Sets the layout only if nothing is missing.
static void find_parts(const struct host_module *module, const struct python_layout *layout,
                       struct python *python) {
    const struct host *host = python->host;
    python->evaluator = (uintptr_t)host->find_export(module->exports, EVALUATOR);
    python->thread_state =
        (void *(*)(void))host->find_export(module->exports, "PyGILState_GetThisThreadState");
    uintptr_t runtime = find_variable(host, module, "_PyRuntime");
    bool has_all = python->evaluator && python->thread_state && runtime;
    for (size_t type = 0; type < PYTHON_TYPE_COUNT; type++) {
        python->types[type] = find_variable(host, module, type_names[type]);
        has_all = has_all && python->types[type];
    }
    if (!has_all) return;
    python->finalizer = runtime + layout->runtime_finalizing;
    if (layout->minor >= 13) python->finalizer = runtime + *(const uint64_t *)python->finalizer;
    python->layout = layout;
}

struct python python_describe(const struct host *host, const struct host_module *module) {
    struct python python = {.host = host};
    unsigned minor = minor_version(host, module->exports);
    if (minor >= PYTHON_OLDEST && minor <= PYTHON_NEWEST)
        find_parts(module, &python_layouts[minor - PYTHON_OLDEST], &python);
    return python;
}
