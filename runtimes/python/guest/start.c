// Finds CPython among the modules, by what it exports, and notices when it is unloaded.
#include "runtimes/python/guest/locks.h"
#include "runtimes/python/guest/sampler.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>

static const struct host *host;
static void *_Atomic known_function; // A function of the interpreter that is attached.

static void on_module(const struct dl_phdr_info *module) {
    void *function = host->find_export(module, PYTHON_IN_EVERY_VERSION);
    if (!function || known_function) return;
    struct dl_phdr_info executable = {.dlpi_addr = _r_debug.r_map->l_addr,
                                      .dlpi_phdr = (const Elf64_Phdr *)getauxval(AT_PHDR),
                                      .dlpi_phnum = (Elf64_Half)getauxval(AT_PHNUM)};
    struct python python = python_describe(host, &(struct host_module){module, &executable, ""});
    python_attach(&python);
    python_locks_attach(host, module);
    *host->place_finder = python_find_place;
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
        python_locks_detach();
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
