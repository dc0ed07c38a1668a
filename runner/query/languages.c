#include "query/languages.h"

#include "base/memory.h"

#include <fnmatch.h>
#include <string.h>

// The patterns are fnmatch's, with its extensions.
static const struct runtime {
    const char *label;
    const char *module;    // Of the language's functions, and of code that the VM has made.
    const char *made_code; // The names of the latter.
    const char *files;     // Of the VM and of the native half of its standard library.
    const char *main;      // A function that shows a file of any name to be the VM.
    const char *functions; // The VM's, in a program that it is linked into.
} runtimes[] = {
    [LANGUAGE_PYTHON] = {"[Python runtime]", "[python]", "",
                         "*/@(python?([0-9]*([0-9.])?([dmt]))|libpython[0-9]*|lib-dynload/*)",
                         "Py_@(BytesMain|RunMain)", "?(_)Py[A-Z_]*"},
    [LANGUAGE_JAVA] = {"[Java runtime]", "[java]", "!(*.*|\\[Java method\\])",
                       "*/@(java|lib@(jvm|java|jli|jimage|jsvml|jsig|nio|verify|management|simdsort).so|"
                       "lib?(/amd64)/lib@(net|zip).so)",
                       "JNI_CreateJavaVM", "JVM_*"},
    [LANGUAGE_JAVASCRIPT] = {"[JavaScript runtime]", "[javascript]",
                             "@(Builtin|BytecodeHandler|Handler|Stub):*",
                             "*/@(node|nodejs|deno|libnode.so*|libv8*.so*|libuv.so*)", "node::Start\\(*",
                             "@(v8::|node::|Builtins_)*"},
};

#define SYSTEM_FILES                                                                                         \
    "@(\\[@(vdso|kernel)\\]|*/@(ld-*|lib@(c|m|dl|rt|pthread|gcc_s|stdc++|c++|c++abi)@(.so|-[0-9]|.musl)*|"   \
    "lib@(jemalloc|tcmalloc|mimalloc|tickprof)*))"

static bool matches(const char *pattern, const char *text) {
    return *pattern && fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

const char *language_runtime_label(enum language language) { return runtimes[language].label; }

bool languages_is_system_module(const char *path) { return matches(SYSTEM_FILES, path); }

static const char *module_of(const struct profile *profile, const struct profile_function *function) {
    return function->module_id ? PROFILE_ROW(profile, modules, function->module_id)->path : "";
}

// A Python function's module is its source file.
static struct code_role role_in_language(const struct profile *profile,
                                         const struct profile_function *function) {
    const char *module = module_of(profile, function);
    if (function->file_id && strcmp(module, PROFILE_ROW(profile, files, function->file_id)->path) == 0)
        return (struct code_role){CODE_LANGUAGE, LANGUAGE_PYTHON};
    for (enum language language = 0; language < LANGUAGE_COUNT; language++)
        if (strcmp(module, runtimes[language].module) == 0)
            return (struct code_role){
                matches(runtimes[language].made_code, function->name) ? CODE_VM : CODE_LANGUAGE, language};
    return (struct code_role){.kind = CODE_OTHER};
}

// By module id.
static struct code_role *find_module_roles(const struct profile *profile, const bool *is_present) {
    struct code_role *roles = memory_zeroed(profile->modules.count + 1, sizeof *roles);
    roles[0].kind = CODE_SYSTEM;
    for (size_t id = 1; id <= profile->modules.count; id++)
        if (matches(SYSTEM_FILES, PROFILE_ROW(profile, modules, id)->path)) roles[id].kind = CODE_SYSTEM;
    for (enum language language = 0; language < LANGUAGE_COUNT; language++) {
        if (!is_present[language]) continue;
        for (size_t id = 1; id <= profile->modules.count; id++)
            if (matches(runtimes[language].files, PROFILE_ROW(profile, modules, id)->path))
                roles[id] = (struct code_role){CODE_VM, language};
        PROFILE_EACH (function, profile, functions)
            if (function->module_id && matches(runtimes[language].main, function->name))
                roles[function->module_id] = (struct code_role){CODE_VM, language};
    }
    return roles;
}

static struct code_role native_role(const struct profile *profile, const struct profile_function *function,
                                    struct code_role of_module, const bool *is_present) {
    if (function->kind == FUNCTION_LABEL) return (struct code_role){.kind = CODE_LABEL};
    if (of_module.kind != CODE_OTHER) return of_module;
    if (strcmp(function->name, "_start") == 0) return (struct code_role){.kind = CODE_SYSTEM};
    // An extension's names can look like the VM's, as NumPy's PyArray_Sum does.
    if (matches("*.@(so|so.*|node)", module_of(profile, function))) return of_module;
    for (enum language language = 0; language < LANGUAGE_COUNT; language++)
        if (is_present[language] && matches(runtimes[language].functions, function->name))
            return (struct code_role){CODE_VM, language};
    return of_module;
}

struct code_role *languages_find_roles(const struct profile *profile) {
    struct code_role *roles = memory_zeroed(profile->functions.count + 1, sizeof *roles);
    bool is_present[LANGUAGE_COUNT] = {0}, has_any = false;
    for (size_t id = 1; id <= profile->functions.count; id++) {
        roles[id] = role_in_language(profile, PROFILE_ROW(profile, functions, id));
        if (roles[id].kind == CODE_LANGUAGE) has_any = is_present[roles[id].language] = true;
    }
    if (!has_any) {
        free(roles);
        return NULL;
    }
    struct code_role *of_modules = find_module_roles(profile, is_present);
    for (size_t id = 1; id <= profile->functions.count; id++) {
        const struct profile_function *function = PROFILE_ROW(profile, functions, id);
        if (roles[id].kind == CODE_OTHER)
            roles[id] = native_role(profile, function, of_modules[function->module_id], is_present);
    }
    free(of_modules);
    return roles;
}
