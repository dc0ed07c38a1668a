#include "runtimes/python/guest/interpreter.h"

#include "common/bare/bytes.h"
#include "runtimes/python/guest/debug_offsets.h"

#define EVALUATOR "_PyEval_EvalFrameDefault"

static const char *const type_names[PYTHON_TYPE_COUNT] = {
    [PYTHON_CODE] = "PyCode_Type",      [PYTHON_STRING] = "PyUnicode_Type",
    [PYTHON_BYTES] = "PyBytes_Type",    [PYTHON_DICT] = "PyDict_Type",
    [PYTHON_FRAME] = "PyFrame_Type",    [PYTHON_GENERATOR] = "PyGen_Type",
    [PYTHON_COROUTINE] = "PyCoro_Type", [PYTHON_ASYNC_GENERATOR] = "PyAsyncGen_Type",
};

// As PY_VERSION_HEX. Zero for a build whose layout we cannot know.
static uint32_t version_of(const struct host *host, const struct dl_phdr_info *module) {
    enum { RELEASE_3_9 = 0x030900f0, RELEASE_3_10 = 0x030a00f0, FIRST_3_13 = 0x030d0000 };
    if (host->find_export(module, "_Py_NegativeRefcount")) return 0; // A debug build.

    // New in 3.11. Up to 3.12 a build that traces references has larger objects.
    const unsigned long *version = host->find_export(module, "Py_Version");
    if (version && *version >= FIRST_3_13) return (uint32_t)*version;
    if (host->find_export(module, "_Py_ForgetReference")) return 0;
    if (version) return (uint32_t)*version;
    if (host->find_export(module, "PyCode_GetVarnames")) return 0; // 3.11 or later, with some exports hidden.
    if (host->find_export(module, "Py_NewRef")) return RELEASE_3_10;
    return host->find_export(module, "PyFrame_GetBack") ? RELEASE_3_9 : 0;
}

// An executable that refers to a library's variable gets a copy, which the library then uses too.
static uintptr_t find_variable(const struct host *host, const struct host_module *module, const char *name) {
    void *copy = host->find_export(module->executables_exports, name);
    return (uintptr_t)(copy ? copy : host->find_export(module->exports, name));
}

static bool find_thread_state(const struct host_module *module, struct python *python) {
    void *(*function)(void) =
        (void *(*)(void))python->host->find_export(module->exports, "PyGILState_GetThisThreadState");
    if (!function) return false;
    python->thread_state =
        python->layout.minor >= 15
            ? python_thread_local_find(function)
            : (struct python_thread_local){.access = PYTHON_TLS_CALL, .function = function};
    return python->thread_state.access != PYTHON_TLS_UNKNOWN;
}

// Returns whether nothing is missing.
static bool find_parts(const struct host_module *module, struct python *python) {
    const struct host *host = python->host;
    const void *runtime = host->find_export(module->exports, "_PyRuntime"); // A copy is still empty.
    uint32_t version = version_of(host, module->exports);
    if (!runtime || !(python_layout_look_up(&python->layout, version) ||
                      python_debug_offsets_read(&python->layout, version, runtime)))
        return false;
    python->finalizer = find_variable(host, module, "_PyRuntime") + python->layout.runtime_finalizing;
    for (size_t type = 0; type < PYTHON_TYPE_COUNT; type++) {
        python->types[type] = find_variable(host, module, type_names[type]);
        if (!python->types[type]) return false;
    }
    python->hash_definition = (const struct python_hash_definition *(*)(void))host->find_export(
        module->exports, "PyHash_GetFuncDef");
    python->evaluator = (uintptr_t)host->find_export(module->exports, EVALUATOR);
    return python->evaluator && find_thread_state(module, python);
}

struct python python_describe(const struct host *host, const struct host_module *module) {
    struct python python = {.host = host};
    if (!find_parts(module, &python)) python.layout.minor = 0;
    return python;
}
