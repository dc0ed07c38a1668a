#include "metrics/unread/runtimes.h"

#include "code/image/contents.h"

#include <fnmatch.h>
#include <gelf.h>
#include <string.h>

#define PREFIXES(...) ((const char *const[]){__VA_ARGS__, NULL})

#define INTERPRETER_MESSAGE(language)                                                                        \
    "The functions of " language                                                                             \
    " scripts are missing, since tickprof cannot read them. The frames shown are the interpreter's own."

#define WITH_SAMPLER "They take a sampler in the process, as in `tickprof record -- COMMAND`"

const struct unread_runtime unread_runtimes[] = {
    {"ruby_names_missing", INTERPRETER_MESSAGE("Ruby"), "libruby*", "ruby_init",
     .functions =
         PREFIXES("ruby_run_node", "ruby_exec_node", "rb_vm_", "vm_exec_core", "rb_funcall", "rb_yield",
                  "rb_eval_", "rb_protect", "rb_ec_", "rb_proc_call", "rb_fiber_", "rb_nogvl")},
    {"php_names_missing", INTERPRETER_MESSAGE("PHP"), "libphp*", "zend_execute",
     .functions = PREFIXES("zend_", "execute_ex", "php_execute_script")},
    {"perl_names_missing", INTERPRETER_MESSAGE("Perl"), "libperl.*",
     .functions = PREFIXES("Perl_", "perl_run")},
    {"lua_names_missing", INTERPRETER_MESSAGE("Lua"), "liblua*", "luaJIT_setmode",
     .functions =
         PREFIXES("lua_pcall", "lua_cpcall", "lua_call", "lua_resume", "luaV_", "luaD_", "lj_BC_", "lj_vm_")},
    {"dotnet_names_missing",
     "The names of .NET methods are missing. Set DOTNET_PerfMapEnabled=1 to get them, and also "
     "DOTNET_ReadyToRun=0 for those of precompiled libraries.",
     "libcoreclr.so", .export = "DotNetRuntimeInfo"},
    {"julia_names_missing",
     "The names of the Julia functions that were compiled during the run are missing. Set "
     "ENABLE_JITPROFILING=1 "
     "to get them.",
     .library = "libjulia-internal*"},
    {"erlang_names_missing",
     "The names of Erlang and Elixir functions are missing. Give erl the option `+JPperf true`, or set "
     "ERL_FLAGS=\"+JPperf true\", to get them.",
     .export = "erl_start"},
    // Deno exports nothing but a part of Node.js's interface for add-ons.
    [UNREAD_DENO] = {"deno_names_missing",
                     "The names of Deno's JavaScript functions are missing. Give deno the option "
                     "--v8-flags=--perf-basic-prof,--interpreted-frames-native-stack to get them.",
                     .export = "napi_module_register", .other_export = "node_module_register"},
    [UNREAD_PYTHON] =
        {"python_names_missing",
         "The functions of Python scripts are missing, and the frames shown are the interpreter's "
         "own. " WITH_SAMPLER ".",
         "libpython3*", .functions = PREFIXES("_PyEval_EvalFrame", "PyEval_Eval", "Py_RunMain")},
    [UNREAD_JAVA] = {"java_names_missing", "The names of Java methods are missing. " WITH_SAMPLER ".",
                     .library = "libjvm.so"},
    [UNREAD_NODE] = {"node_names_missing",
                     "The names of Node.js's JavaScript functions are missing. They take the option "
                     "--perf-basic-prof of node, or a run of `tickprof record -- COMMAND`.",
                     "libnode.so*", .export = "node_module_register"},
};

static bool is_library_of(const struct unread_runtime *runtime, const char *path) {
    return runtime->library && fnmatch(runtime->library, basename(path), 0) == 0;
}

static bool starts_with_any(const char *name, const char *const *prefixes) {
    while (*prefixes && strncmp(name, *prefixes, strlen(*prefixes)) != 0) prefixes++;
    return *prefixes;
}

unread_runtime_set unread_runtimes_at(struct catalog *catalog, location_handle location) {
    struct catalog_location code = catalog_describe(catalog, location);
    struct catalog_module module =
        code.module ? catalog_module(catalog, code.module) : (struct catalog_module){0};
    unread_runtime_set set = 0;
    for (size_t index = 0; module.image && index < UNREAD_RUNTIME_COUNT; index++) {
        const struct unread_runtime *runtime = &unread_runtimes[index];
        if (runtime->functions && (is_library_of(runtime, module.path) ||
                                   starts_with_any(code.frames[0].function, runtime->functions)))
            set |= 1U << index;
    }
    return set;
}

// That of its exports or, in a static executable, that of all symbols.
static Elf_Scn *find_symbols(Elf *elf, GElf_Shdr *header) {
    const GElf_Word types[] = {SHT_DYNSYM, SHT_SYMTAB};
    for (size_t index = 0; index < 2; index++)
        for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
            if (gelf_getshdr(section, header) && header->sh_type == types[index]) return section;
    return NULL;
}

static unread_runtime_set linked_into(Elf *elf) {
    GElf_Shdr header;
    Elf_Scn *section = find_symbols(elf, &header);
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    unread_runtime_set found = 0, ruled_out = 0;
    GElf_Sym symbol;
    for (int number = 0; data && gelf_getsym(data, number, &symbol); number++) {
        const char *name =
            symbol.st_shndx != SHN_UNDEF ? elf_strptr(elf, header.sh_link, symbol.st_name) : NULL;
        for (size_t index = 0; name && index < UNREAD_RUNTIME_COUNT; index++) {
            const struct unread_runtime *runtime = &unread_runtimes[index];
            if (runtime->export && strcmp(name, runtime->export) == 0) found |= 1U << index;
            if (runtime->other_export && strcmp(name, runtime->other_export) == 0) ruled_out |= 1U << index;
        }
    }
    return found & ~ruled_out;
}

unread_runtime_set unread_runtimes_in(struct image *image) {
    const char *path = image_path(image);
    for (size_t index = 0; index < UNREAD_RUNTIME_COUNT; index++)
        if (unread_runtimes[index].export || !unread_runtimes[index].functions)
            if (is_library_of(&unread_runtimes[index], path)) return 1U << index;
    const struct image_contents *contents = strstr(basename(path), ".so") ? NULL : image_contents(image);
    return contents ? linked_into(contents->elf) : 0;
}
