// Finds CPython among the modules, by what it exports, and notices when it is unloaded.
#include "common/bare/bytes.h"
#include "runtimes/python/guest/sampler.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>

#define EVALUATOR "_PyEval_EvalFrameDefault"
#define IN_EVERY_VERSION "PyEval_EvalFrameEx"

static const char *const type_names[PYTHON_TYPE_COUNT] = {
    [PYTHON_CODE] = "PyCode_Type",
    [PYTHON_STRING] = "PyUnicode_Type",
    [PYTHON_BYTES] = "PyBytes_Type",
    [PYTHON_FRAME] = "PyFrame_Type",
    [PYTHON_GENERATOR] = "PyGen_Type",
    [PYTHON_COROUTINE] = "PyCoro_Type",
    [PYTHON_ASYNC_GENERATOR] = "PyAsyncGen_Type",
};

static const struct host *host;
static void *_Atomic known_function; // A function of the interpreter that is attached.

// Zero for a version or build whose layout we do not know.
static unsigned minor_version(const struct dl_phdr_info *module) {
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
static uintptr_t find_variable(const struct dl_phdr_info *module, const char *name) {
    struct dl_phdr_info executable = {.dlpi_addr = _r_debug.r_map->l_addr,
                                      .dlpi_phdr = (const Elf64_Phdr *)getauxval(AT_PHDR),
                                      .dlpi_phnum = (Elf64_Half)getauxval(AT_PHNUM)};
    void *copy = host->find_export(&executable, name);
    return (uintptr_t)(copy ? copy : host->find_export(module, name));
}

// Sets the layout only if nothing is missing.
static void find_parts(const struct dl_phdr_info *module, const struct python_layout *layout,
                       struct python *python) {
    python->evaluator = (uintptr_t)host->find_export(module, EVALUATOR);
    python->thread_state = (void *(*)(void))host->find_export(module, "PyGILState_GetThisThreadState");
    uintptr_t runtime = find_variable(module, "_PyRuntime");
    bool has_all = python->evaluator && python->thread_state && runtime;
    for (size_t type = 0; type < PYTHON_TYPE_COUNT; type++) {
        python->types[type] = find_variable(module, type_names[type]);
        has_all = has_all && python->types[type];
    }
    if (!has_all) return;
    python->finalizer = runtime + layout->runtime_finalizing;
    if (layout->minor >= 13) python->finalizer = runtime + *(const uint64_t *)python->finalizer;
    python->layout = layout;
}

static void on_module(const struct dl_phdr_info *module) {
    void *function = host->find_export(module, IN_EVERY_VERSION);
    if (!function || known_function) return;
    struct python python = {.host = host};
    unsigned minor = minor_version(module);
    if (minor >= PYTHON_OLDEST && minor <= PYTHON_NEWEST)
        find_parts(module, &python_layouts[minor - PYTHON_OLDEST], &python);
    python_attach(&python);
    known_function = function;
}

// Any library may be the last one that needs libpython.
static bool before_unload(void) {
    if (!known_function) return false;
    python_pause();
    return true;
}

static void after_unload(void) {
    Dl_info found;
    void *function = known_function;
    if (function && !(dladdr(function, &found) && found.dli_saddr == function)) {
        python_detach();
        known_function = NULL;
    }
    python_resume();
}

void python_guest_start(const struct host *given) {
    static const struct host_subscriber subscriber = {.on_module = on_module,
                                                      .before_unload = before_unload,
                                                      .after_unload = after_unload,
                                                      .before_unmap = python_before_unmapping};
    host = given;
    host->subscribe(&subscriber);
}
