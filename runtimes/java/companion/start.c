#include "runtimes/java/companion/start.h"

#include "common/bare/extent.h"
#include "runtimes/java/companion/locks.h"
#include "runtimes/java/companion/sampler.h"
#include "runtimes/java/companion/vm_structs.h"

#include <dlfcn.h>

HOST_EXPORT java_start tickprof_java_start;

static void *find_export(const void *handle, const char *name) { return dlsym((void *)handle, name); }

static int widen_to_module(struct dl_phdr_info *module, size_t size, void *argument) {
    (void)size;
    struct range *range = argument, extent = extent_of(module);
    if (!range_holds(extent, range->start)) return false;
    *range = extent;
    return true;
}

enum java_start_result tickprof_java_start(const struct host *host, void *jvm) {
    if (host->version != WIRE_VERSION) return JAVA_WRONG_HOST;
    if (!vm_structs_read_layout(&(struct jvm){jvm, find_export})) return JAVA_UNKNOWN_VM;
    // Without it, the compilers note which method they have inlined only at calls and safepoints. It does not
    // change the code, and the user's own options are parsed later.
    vm_structs_turn_on_flag("DebugNonSafepoints");
    if (!sampler_start(host)) return JAVA_WRONG_HOST;
    struct range code = {.start = (uintptr_t)find_export(jvm, VM_STRUCTS_EXPORT)};
    if (*host->wait_table && dl_iterate_phdr(widen_to_module, &code))
        locks_start(host, &(struct jvm){jvm, find_export}, code);
    return JAVA_STARTED;
}
